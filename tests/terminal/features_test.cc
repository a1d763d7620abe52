// What other terminals cannot be asked about, or get wrong.

#include <gmock/gmock.h>

#include "terminal/terminal.h"
#include "terminal/text.h"

namespace berth::test {
namespace {

using namespace terminal;
using testing::ElementsAre;

class Model : public testing::Test {
 public:
  std::string ask(std::string_view bytes) {
    terminal.feed(bytes);
    return terminal.take_replies();
  }

  std::string show(std::string_view bytes) {
    terminal.feed(bytes);
    return screen_text(screen);
  }

  int width_of(const std::string& text) {
    EXPECT_EQ(show("\x1b[H\x1b[J" + text), text);
    return screen.cursor().col;
  }

  Terminal terminal{{10, 4}};
  const Screen& screen = terminal.screen();
  const Modes& modes = screen.modes();
};

TEST_F(Model, SaysWhatItIs) {
  EXPECT_EQ(ask("\x1b[c"), "\x1b[?62;22c");
  EXPECT_EQ(ask("\x1b[>c"), "\x1b[>1;10;0c");
  EXPECT_EQ(ask("\x1b[5n"), "\x1b[0n");
  EXPECT_EQ(ask("\x1b[18t"), "\x1b[8;4;10t");
  EXPECT_THAT(ask("\x1b[>q"), testing::StartsWith("\x1bP>|berth("));
}

TEST_F(Model, SaysWhereTheCursorIs) {
  EXPECT_EQ(ask("\x1b[2;3H\x1b[6n"), "\x1b[2;3R");
  EXPECT_EQ(ask("\r0123456789\x1b[6n"), "\x1b[2;10R");
  EXPECT_EQ(ask("\x1b[2;4r\x1b[?6h\n\x1b[?6n"), "\x1b[?2;1R");
}

TEST_F(Model, SaysWhichModesAreSet) {
  EXPECT_EQ(ask("\x1b[?2004$p\x1b[?2004h\x1b[?2004$p"), "\x1b[?2004;2$y\x1b[?2004;1$y");
  EXPECT_EQ(ask("\x1b[?2026$p\x1b[?2027$p\x1b[?12345$p"), "\x1b[?2026;2$y\x1b[?2027;3$y\x1b[?12345;0$y");
  EXPECT_EQ(ask("\x1b[4h\x1b[4$p"), "\x1b[4;1$y");
}

TEST_F(Model, SaysItsColoursAndSettings) {
  EXPECT_EQ(ask("\x1b]11;?\a"), "\x1b]11;rgb:0000/0000/0000\x1b\\");
  EXPECT_EQ(ask("\x1b]4;196;?\x1b\\"), "\x1b]4;196;rgb:ffff/0000/0000\x1b\\");
  EXPECT_EQ(ask("\x1b[1;4:3;38:2::1:2:3;58:5:9m\x1bP$qm\x1b\\"), "\x1bP1$r0;1;4:3;38;2;1;2;3;58;5;9m\x1b\\");
  EXPECT_EQ(ask("\x1b[2;3r\x1bP$qr\x1b\\"), "\x1bP1$r2;3r\x1b\\");
}

TEST_F(Model, NeverTypesWhatAProgramChose) {
  EXPECT_EQ(ask("\x1b]2;rm -r\a\x1b[21t\x1b]52;c;cm0=\a\x1b]52;c;?\a\x05"), "");
  EXPECT_EQ(ask("\x1bP$qrm -r\x1b\\\x1bP+q726d\x1b\\"), "\x1bP0$r\x1b\\\x1bP0+r\x1b\\");
}

TEST_F(Model, ShowsAFrameOnlyWhenItEnds) {
  EXPECT_EQ(show("old\x1b[?2026h\rnew"), "old");
  EXPECT_TRUE(terminal.holds_frame());
  EXPECT_EQ(show("er\x1b[?20"), "old");
  EXPECT_EQ(show("26l\x1b[?2026h\rnewest"), "newer");
  terminal.release_frame();
  EXPECT_FALSE(terminal.holds_frame());
  EXPECT_EQ(show("!"), "newest!");
}

TEST_F(Model, ShowsAFrameThatIsTooLarge) {
  EXPECT_EQ(show("\x1b[?2026hlarge"), "");
  EXPECT_EQ(show(std::string(Terminal::largest_frame, '\r')), "large");
}

TEST_F(Model, KeepsTheTitleAndTheFolder) {
  terminal.feed("\x1b]0;one; two\a\x1b]7;file://box/tmp\x1b\\");
  EXPECT_EQ(terminal.title(), "one; two");
  EXPECT_EQ(terminal.folder(), "file://box/tmp");
  terminal.feed("\x1b]2;日\xff\r\n\a\x1b]1;icon\a\x1b]2;cancelled\x18");
  EXPECT_EQ(terminal.title(), "日\ufffd");
}

TEST_F(Model, KeepsALinkUntilItIsClosed) {
  terminal.feed("\x1b]8;id=1;http://example.com/a;b\ax\x1b[my\x1b]8;;\az");
  const auto link = [&](int col) { return screen.extra(screen.grid()[0].at(col).pen).link; };
  EXPECT_EQ(link(0), "id=1;http://example.com/a;b");
  EXPECT_EQ(link(1), link(0));
  EXPECT_EQ(link(2), "");
}

TEST_F(Model, RaisesEvents) {
  using enum Event::Kind;
  terminal.feed("\a\x1b]9;done\a\x1b]9;4;1;50\a\x1b]777;notify;make;failed\a\x1b]52;c;aGk=\a");
  EXPECT_THAT(terminal.take_events(), ElementsAre(Event{bell}, Event{notification, "done"},
                                                  Event{notification, "make;failed"}, Event{clipboard, "aGk="}));
  EXPECT_THAT(terminal.take_events(), ElementsAre());
}

TEST_F(Model, FollowsAShellsMarks) {
  EXPECT_EQ(terminal.shell_phase(), ShellPhase::unknown);
  terminal.feed("\x1b]133;A\a$ \x1b]133;B\a");
  EXPECT_EQ(terminal.shell_phase(), ShellPhase::prompt);
  terminal.feed("\x1b]133;C\a");
  EXPECT_EQ(terminal.shell_phase(), ShellPhase::running);
}

TEST_F(Model, KeepsModesUntilAReset) {
  terminal.feed("\x1b[?1;1002;1004;1006;2004h\x1b[?25l\x1b=\x1b[5 q\x1b[>4;2m");
  EXPECT_EQ(modes, (Modes{.application_cursor = true,
                          .application_keypad = true,
                          .bracketed_paste = true,
                          .cursor_visible = false,
                          .focus_reports = true,
                          .mouse_tracking = 1002,
                          .mouse_encoding = 1006,
                          .cursor_style = 5,
                          .modify_other_keys = 2}));
  terminal.feed("\x1b[!p");
  EXPECT_TRUE(modes.cursor_visible && modes.bracketed_paste && !modes.application_cursor);
  terminal.feed("\033c");
  EXPECT_EQ(modes, Modes{});
}

TEST_F(Model, HasAKeyboardStackForEachScreen) {
  EXPECT_EQ(ask("\x1b[>1u\x1b[>5u\x1b[?u"), "\x1b[?5u");
  EXPECT_EQ(ask("\x1b[=2;2u\x1b[=1;3u\x1b[?u"), "\x1b[?6u");
  EXPECT_EQ(ask("\x1b[?1049h\x1b[?u\x1b[>8u\x1b[?1049l\x1b[?u"), "\x1b[?0u\x1b[?6u");
  EXPECT_EQ(ask("\x1b[<u\x1b[?u\x1b[<9u\x1b[?u"), "\x1b[?1u\x1b[?0u");
}

TEST_F(Model, GivesAClusterOneOrTwoCells) {
  EXPECT_EQ(width_of("e\u0301\u0302"), 1);
  EXPECT_EQ(width_of("❤"), 1);
  EXPECT_EQ(width_of("❤\ufe0f"), 2);
  EXPECT_EQ(width_of("1\ufe0f\u20e3"), 2);
  EXPECT_EQ(width_of("👍🏽"), 2);
  EXPECT_EQ(width_of("👨\u200d👩\u200d👧"), 2);
  EXPECT_EQ(width_of("\u1112\u1161\u11ab"), 2);
  EXPECT_EQ(width_of("🇳🇴🇸🇪"), 4);
  EXPECT_EQ(width_of("👍👍"), 4);
}

TEST_F(Model, WrapsAClusterThatGrowsInTheLastColumn) { EXPECT_EQ(show("123456789❤\ufe0f!"), "123456789\n❤\ufe0f!"); }

TEST_F(Model, KeepsApartWhatWasWrittenApart) {
  terminal.feed("👍\x1b[3G🏽");
  EXPECT_EQ(screen.cursor().col, 4);
}

TEST_F(Model, ErasesBothHalvesOfAWideCharacter) { EXPECT_EQ(show("日本語\x1b[2Gx\x1b[5Gy"), " x本y"); }

TEST_F(Model, ReplacesBadUtf8) { EXPECT_EQ(show("a\xffz\xe6\x97z\xed\xa0\x80z"), "a\ufffdz\ufffdz\ufffdz"); }

TEST_F(Model, RepeatsOnlyWhatCameJustBefore) { EXPECT_EQ(show("a\x1b[2b\r\n\x1b[2b日\x1b[b"), "aaa\n日日"); }

TEST_F(Model, EndsAHugeRepeatInTheRightColumn) {
  terminal.feed("x\x1b[60002b");
  EXPECT_EQ(row_text(screen, 3), "xxx");
}

TEST_F(Model, GoesOnCountingRowsAfterAReset) {
  terminal.feed("\n\n\n\n\n\033c");
  EXPECT_EQ(screen.grid().scrolled(), 2);
  EXPECT_EQ(screen.grid().history(), 0);
}

TEST_F(Model, ReflowsTheMainScreenBehindTheAlternate) {
  terminal.feed("0123456789ab\x1b[?1049h\x1b[Hfull width");
  terminal.resize({7, 4});
  EXPECT_EQ(screen_text(screen), "full wi");
  EXPECT_EQ(show("\x1b[?1049lc"), "0123456\n789abc");
}

}  // namespace
}  // namespace berth::test
