// Real programs, as `record` captured them.

#include <gtest/gtest.h>

#include <random>

#include "base/file.h"
#include "describe.h"
#include "oracles.h"

namespace berth::test {
namespace {

using terminal::Terminal;

class Recording : public testing::TestWithParam<std::string> {
 public:
  static constexpr TerminalSize size{80, 24};

  // About that many, cut anywhere.
  std::vector<std::string> pieces(size_t count) const {
    std::mt19937 random(1);
    std::vector<std::string> all;
    for (size_t at = 0; at < bytes.size(); at += all.back().size()) {
      all.push_back(bytes.substr(at, 1 + (random() % (2 * bytes.size() / count))));
    }
    return all;
  }

  const std::string bytes = read_file(source_file("recordings/" + GetParam() + ".out"));
};

TEST_P(Recording, LooksAsInXtermJsThroughout) {
  const auto all = pieces(300);
  const auto expected = xterm_js_screens(size, all);
  Terminal terminal(size);
  for (size_t index = 0; index < all.size(); ++index) {
    terminal.feed(all[index]);
    ASSERT_EQ(describe_screen(terminal.screen()), expected[index]) << "after " << testing::PrintToString(all[index]);
  }
}

TEST_P(Recording, GoesOnFromARepaintAtEveryOffset) {
  // Most programs clear the screen as they end, so the two are compared soon after the repaint.
  constexpr size_t lead = 40;
  Terminal behind(size);
  Terminal ahead(size);
  ahead.feed(bytes.substr(0, lead));
  for (size_t at = 0; at < bytes.size(); ++at) {
    Terminal copy(size);
    copy.feed(behind.repaint() + bytes.substr(at, lead));
    ASSERT_EQ(copy.repaint(), ahead.repaint()) << "from " << at;
    behind.feed(bytes.substr(at, 1));
    if (at + lead < bytes.size()) ahead.feed(bytes.substr(at + lead, 1));
  }
}

TEST_P(Recording, GoesOnFromARepaintToTheEndHereAndInXtermJs) {
  Terminal whole(size);
  whole.feed(bytes);
  Terminal terminal(size);
  std::string_view rest = bytes;
  for (const std::string& piece : pieces(40)) {
    SCOPED_TRACE(bytes.size() - rest.size());
    const std::string repaint = terminal.repaint();
    Terminal copy(size);
    copy.feed(repaint + std::string(rest));
    ASSERT_EQ(describe_state(copy), describe_state(whole));

    terminal.feed(piece);
    rest.remove_prefix(piece.size());
    const auto screens = xterm_js_screens(size, {repaint + piece, std::string(rest)});
    ASSERT_EQ(screens[0], describe_screen(terminal.screen()));
    ASSERT_EQ(screens[1], describe_screen(whole.screen()));
  }
}

INSTANTIATE_TEST_SUITE_P(Of, Recording, testing::Values("less", "nano", "python", "tmux", "top", "vim"),
                         [](const auto& program) { return program.param; });

}  // namespace
}  // namespace berth::test
