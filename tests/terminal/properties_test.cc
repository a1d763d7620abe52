// What holds for any output, however hostile.

#include <fmt/format.h>
#include <gtest/gtest.h>

#include "base/text.h"
#include "describe.h"
#include "generator.h"
#include "terminal/text.h"
#include "terminal/unicode.h"

namespace berth::test {
namespace {

using namespace terminal;

TerminalSize size_for(unsigned seed) {
  constexpr auto sizes = std::to_array<TerminalSize>({{20, 6}, {1, 1}, {7, 3}, {1, 5}, {2, 2}, {9, 1}, {40, 10}});
  return sizes.at(seed % sizes.size());
}

std::string times(size_t count, std::string_view piece) {
  std::string bytes;
  while (count-- > 0) bytes += piece;
  return bytes;
}

std::string all_lines(const Screen& screen) {
  return unwrapped_text(screen, -screen.grid().history(), screen.size().rows);
}

TEST(AnyOutput, MayBeCutAnywhere) {
  for (unsigned seed = 0; seed < 1500; ++seed) {
    Generator generator(seed, size_for(seed), Audience::model);
    const std::string bytes = seed % 2 == 0 ? generator.output(80) : generator.garbage(80);
    Terminal whole(size_for(seed));
    Terminal in_pieces(size_for(seed));
    whole.feed(bytes);
    for (size_t at = 0, size = 0; at < bytes.size(); at += size) {
      size = generator.up_to(seed % 3 == 0 ? 1 : 30);
      in_pieces.feed(bytes.substr(at, size));
    }
    SCOPED_TRACE(fmt::format("seed {}: {}", seed, printable(bytes)));
    ASSERT_EQ(describe_state(in_pieces), describe_state(whole));
    ASSERT_EQ(in_pieces.repaint(), whole.repaint());
    ASSERT_EQ(in_pieces.take_replies(), whole.take_replies());
    ASSERT_EQ(in_pieces.take_events(), whole.take_events());
  }
}

TEST(AnyOutput, GoesOnFromARepaint) {
  for (unsigned seed = 0; seed < 4000; ++seed) {
    Generator generator(seed, size_for(seed), Audience::model);
    const std::string bytes = generator.output(80);
    const size_t cut = generator.up_to(bytes.size());
    Terminal original(size_for(seed));
    original.feed(bytes.substr(0, cut));
    if (seed % 3 == 0 && !original.holds_frame()) original.resize(size_for(seed / 3));
    // On a single cell, a repaint has no way to write a row that is wrapped and empty.
    if (original.screen().size() == TerminalSize{1, 1}) continue;
    Terminal copy(original.screen().size());
    copy.feed(original.repaint());
    SCOPED_TRACE(fmt::format("seed {}: {} then {}", seed, printable(original.repaint()), printable(bytes.substr(cut))));
    ASSERT_EQ(describe_state(copy), describe_state(original));
    ASSERT_EQ(copy.take_replies(), "");
    for (Terminal* terminal : {&original, &copy}) terminal->feed(bytes.substr(cut));
    ASSERT_EQ(describe_state(copy), describe_state(original));
  }
}

TEST(AnyOutput, KeepsTheScreenSoundThroughResizes) {
  for (unsigned seed = 0; seed < 500; ++seed) {
    Generator generator(seed, size_for(seed), Audience::model);
    Terminal terminal(size_for(seed), static_cast<int>(seed % 20));
    for (int round = 0; round < 20; ++round) {
      terminal.feed(generator.garbage(20));
      ASSERT_EQ(broken_rule(terminal.screen()), "") << "seed " << seed;
      terminal.resize(size_for(generator.up_to(100)));
      ASSERT_EQ(broken_rule(terminal.screen()), "") << "seed " << seed;
    }
  }
}

TEST(Reflow, KeepsTheLinesAndComesBack) {
  constexpr std::array words{"a",          "word ", "日本語", "e\u0301", "👩\u200d💻", "\x1b[31mred\x1b[m",
                             "0123456789", "\r\n"};
  for (unsigned seed = 0; seed < 1000; ++seed) {
    std::mt19937 random(seed);
    const auto any_size = [&] { return TerminalSize(2 + (random() % 30), 1 + (random() % 10)); };
    const TerminalSize size = any_size();
    Terminal terminal(size);
    Terminal untouched(size);
    std::string bytes;
    for (size_t count = random() % 60; count > 0; --count) bytes += words.at(random() % words.size());
    terminal.feed(bytes);
    untouched.feed(bytes);
    SCOPED_TRACE(fmt::format("seed {}: {}", seed, printable(bytes)));
    for (const TerminalSize next : {any_size(), any_size(), size}) {
      terminal.resize(next);
      ASSERT_EQ(all_lines(terminal.screen()), all_lines(untouched.screen()));
    }
    terminal.feed("next");
    untouched.feed("next");
    const auto rows = [](const Screen& screen) {
      return rows_text(screen, -screen.grid().history(), screen.size().rows);
    };
    ASSERT_EQ(rows(terminal.screen()), rows(untouched.screen()));
  }
}

TEST(Reflow, KeepsTheEndOfTextThatOutgrowsTheScrollback) {
  Terminal terminal({2000, 10}, 3);
  terminal.feed(times(20'000, "x") + "abcde");
  terminal.resize({1, 2});
  EXPECT_EQ(all_lines(terminal.screen()), "abcde");
}

TEST(Hostile, HugeCountsStayOnTheScreen) {
  for (const TerminalSize size : {TerminalSize{1, 1}, {1, 30}, {2000, 1}, {80, 24}}) {
    Terminal terminal(size);
    for (const std::string_view form :
         {"\x1b[{0}{1}", "\x1b[{0};{0}{1}", "\x1b[{0} {1}", "\x1b[{0}'{1}", "\x1b[<{0}{1}"}) {
      for (char final = '@'; final <= '~'; ++final) {
        terminal.feed("日x" + fmt::format(fmt::runtime(form), "99999999999999999999", final));
      }
      ASSERT_EQ(broken_rule(terminal.screen()), "") << printable(form);
    }
  }
}

TEST(Hostile, EndlessSequencesAreSkippedAndNotKept) {
  const std::string block = times(32 << 10, "1;");
  for (const std::string_view start : {"\x1b]2;", "\x1b]52;c;", "\x1bP$q", "\x1b_", "\x1b["}) {
    Terminal terminal({20, 2});
    terminal.feed(start);
    for (int count = 0; count < 64; ++count) terminal.feed(block);
    EXPECT_LT(terminal.repaint().size(), 100U);
    terminal.feed("\x1b\\after");
    EXPECT_EQ(screen_text(terminal.screen()), "after");
    EXPECT_EQ(terminal.title() + terminal.take_replies(), "");
    EXPECT_TRUE(terminal.take_events().empty());
  }
}

TEST(Hostile, APileOfMarksIsCutShort) {
  Terminal terminal({20, 2});
  terminal.feed("e" + times(100'000, "\u0301") + "x");
  EXPECT_EQ(screen_text(terminal.screen()), "e" + times(Screen::longest_cluster - 1, "\u0301") + "x");
}

TEST(Hostile, ClustersAndLinksThatHaveScrolledAwayMakeRoom) {
  Terminal terminal({20, 2}, 10);
  std::string cluster;
  for (int number = 0; number < 20'000; ++number) {
    cluster.clear();
    append_utf8(U'一' + number, cluster);
    cluster += "\u0301";
    terminal.feed(fmt::format("\r\n\x1b]8;;x:{}\a{}", number, cluster));
  }
  const Screen& screen = terminal.screen();
  EXPECT_EQ(row_text(screen, 1), cluster);
  EXPECT_EQ(screen.extra(screen.grid()[-10].at(0).pen).link, ";x:19988");
}

TEST(Hostile, TextOutlastsTheRoomForLinks) {
  Terminal terminal({100, 100});
  for (int number = 0; number < 10'000; ++number) terminal.feed(fmt::format("\x1b]8;;x:{}\ax", number));
  EXPECT_EQ(all_lines(terminal.screen()), times(10'000, "x"));
  EXPECT_EQ(terminal.screen().extra(terminal.screen().grid()[0].at(0).pen).link, ";x:0");
}

TEST(Hostile, RepliesAndEventsThatNobodyTakesAreDropped) {
  Terminal terminal({20, 2});
  terminal.feed(times(50'000, "\x1b[c\a\x1b[>1u"));
  EXPECT_LE(terminal.take_replies().size(), Terminal::most_reply_bytes);
  EXPECT_EQ(terminal.take_events().size(), Terminal::most_events);
  EXPECT_EQ(broken_rule(terminal.screen()), "");
}

// A search for the end from each beginning would take many minutes, and so meet ctest's limit.
TEST(Hostile, FramesThatOnlyBeginAreDrawnInTheEnd) {
  Terminal terminal({20, 2});
  terminal.feed(times(Terminal::largest_frame / 4, "\x1b[?2026h") + "shown");
  terminal.release_frame();
  EXPECT_EQ(screen_text(terminal.screen()), "shown");
}

}  // namespace
}  // namespace berth::test
