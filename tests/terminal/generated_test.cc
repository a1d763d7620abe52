// Generated output, here and in other terminals.

#include <gtest/gtest.h>

#include "base/text.h"
#include "describe.h"
#include "generator.h"
#include "oracles.h"

namespace berth::test {
namespace {

using terminal::Terminal;

constexpr TerminalSize small_screen{20, 6};

TEST(Generated, LooksAsInXtermJsAfterEachStep) {
  for (unsigned seed = 0; seed < 300; ++seed) {
    const auto steps = Generator(seed, small_screen, Audience::xterm_js).steps(100);
    const auto expected = xterm_js_screens(small_screen, steps);
    Terminal terminal(small_screen);
    for (size_t index = 0; index < steps.size(); ++index) {
      const std::string before = describe_screen(terminal.screen());
      terminal.feed(steps[index]);
      ASSERT_EQ(describe_screen(terminal.screen()), expected[index])
          << "seed " << seed << ", " << printable(steps[index]) << " on\n"
          << before;
    }
  }
}

TEST(Generated, RepaintsInXtermJs) {
  for (unsigned seed = 0; seed < 200; ++seed) {
    Terminal terminal(small_screen);
    terminal.feed(Generator(seed, small_screen, Audience::xterm_js).output(60));
    ASSERT_EQ(xterm_js_screens(small_screen, {terminal.repaint()})[0], describe_screen(terminal.screen()))
        << "seed " << seed << ": " << printable(terminal.repaint());
  }
}

TEST(Generated, ReadsAsInTmux) {
  std::vector<std::string> outputs;
  outputs.reserve(300);
  for (unsigned seed = 0; seed < 300; ++seed)
    outputs.push_back(Generator(seed, small_screen, Audience::tmux).output(40));
  const auto expected = tmux_screens(small_screen, outputs);
  for (size_t seed = 0; seed < outputs.size(); ++seed) {
    Terminal terminal(small_screen);
    terminal.feed(outputs[seed]);
    ASSERT_EQ(describe_text(terminal.screen()), expected[seed]) << "seed " << seed << ": " << printable(outputs[seed]);
  }
}

}  // namespace
}  // namespace berth::test
