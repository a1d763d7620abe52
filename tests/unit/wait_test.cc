#include "session/wait.h"

#include "checks.h"
#include "cli/detach_keys.h"
#include "terminal/terminal.h"

namespace berth::test {
namespace {

// Whether the condition holds after each step, if the write came after `before`.
std::string verdicts(const Condition& condition, std::string_view before,
                     std::initializer_list<std::string_view> steps) {
  terminal::Terminal terminal({10, 3});
  terminal.feed(before);
  terminal.keep_departed();
  TextWatch watch(condition);
  watch.ignore_present(terminal.screen());
  std::string result;
  for (const std::string_view step : steps) {
    terminal.feed(step);
    watch.add_departed(terminal.take_departed());
    result += watch.holds(terminal.screen()) ? 'y' : 'n';
  }
  return result;
}

TEST(TextWatch, IgnoresAnOldMatchHoweverItMoves) {
  EXPECT_EQ(verdicts({.text = "ok"}, "ok\r\n", {"\x1b[H\x1b[L\x1b[3H", "\n\n", "\n\n\n\n\n\n", "\n", "ok"}), "nnnny");
  EXPECT_EQ(verdicts({.text = "ok"}, "ok", {"\r\x1b[@x"}), "n");
  EXPECT_EQ(verdicts({.text = "ok"}, "ok\x1b[?1049h", {"\x1b[?1049l", "ok"}), "ny");
}

TEST(TextWatch, CountsOneThatComesAgain) {
  EXPECT_EQ(verdicts({.text = "ok"}, "ok", {"\x1b[H\x1b[2Jok"}), "y");
  EXPECT_EQ(verdicts({.text = "ok"}, "", {"ok\x1b[H\x1b[2J"}), "y");
  EXPECT_EQ(verdicts({.text = "$ "}, "$ ", {"ls\r\n", "a\r\nb\r\nc\r\n$ "}), "ny");
  EXPECT_EQ(verdicts({.text = "Done"}, "Done", {"\r\x1b[K", "Done"}), "ny");
}

TEST(TextWatch, FindsAMatchThatHasScrolledOff) {
  EXPECT_EQ(verdicts({.regex = "^a\\nb$"}, "", {"a\r\n", "b\r\n1\r\n2\r\n3\r\n4\r\n5\r\n6\r\n7"}), "ny");
}

TEST(TextWatch, TakesTextForGoneOnlyAfterItWasThere) {
  EXPECT_EQ(verdicts({.gone = "busy"}, "", {"", "busy", "\r\x1b[K"}), "nny");
}

TEST(DetachKeys, AreFoundInEachEncodingAndNowhereElse) {
  for (const char* keys : {"\x1d"
                           "d",
                           "\x1b[93;5u\x1b[100u", "\x1b[27;5;93~d"}) {
    DetachKeys detach;
    EXPECT_EQ(detach.pass(std::string("ad") + keys + "later"), "ad");
    EXPECT_TRUE(detach.pressed());
  }
  DetachKeys detach;
  EXPECT_EQ(detach.pass("\x1d\x1d"
                        "d\x1dx\x1b[200~\x1d"
                        "d\x1b[201~\x1d"),
            "\x1d"
            "d\x1dx\x1b[200~\x1d"
            "d\x1b[201~");
  EXPECT_FALSE(detach.pressed());
  detach.pass("d");
  EXPECT_TRUE(detach.pressed());
}

}  // namespace
}  // namespace berth::test
