#include "terminal/keys.h"

#include "base/text.h"
#include "checks.h"

namespace berth::test {
namespace {

using terminal::encode_key;
using terminal::encode_paste;
using terminal::match_key;
using terminal::match_key_noise;

void expect_keys(const terminal::Modes& modes, std::initializer_list<std::pair<const char*, std::string>> keys) {
  for (const auto& [name, bytes] : keys) EXPECT_EQ(encode_key(name, modes), bytes) << name;
}

TEST(Keys, SendWhatXtermDoes) {
  expect_keys({}, {{"a", "a"},
                   {"A", "A"},
                   {"S-a", "A"},
                   {"S-1", "!"},
                   {"é", "é"},
                   {"-", "-"},
                   {"+", "+"},
                   {"ENTER", "\r"},
                   {"Esc", "\x1b"},
                   {"BSpace", "\x7f"},
                   {"S-Tab", "\x1b[Z"}});
  expect_keys({}, {{"C-c", "\x03"},
                   {"Ctrl+C", "\x03"},
                   {"C-Space", {'\0'}},
                   {"C-@", {'\0'}},
                   {"C-]", "\x1d"},
                   {"C--", "\x1f"},
                   {"C-1", "1"},
                   {"C-Backspace", "\b"},
                   {"M-x", "\x1bx"},
                   {"A-é", "\x1bé"},
                   {"C-M-a", "\x1b\x01"}});
  expect_keys({}, {{"Up", "\x1b[A"},
                   {"End", "\x1b[F"},
                   {"PageDown", "\x1b[6~"},
                   {"F1", "\x1bOP"},
                   {"F12", "\x1b[24~"},
                   {"C-S-Left", "\x1b[1;6D"},
                   {"Alt-F3", "\x1b[1;3R"},
                   {"Shift-Delete", "\x1b[3;2~"}});
}

TEST(Keys, FollowTheCursorAndNewlineModes) {
  expect_keys({.application_cursor = true, .newline = true},
              {{"Up", "\x1bOA"}, {"Home", "\x1bOH"}, {"C-Up", "\x1b[1;5A"}, {"Insert", "\x1b[2~"}, {"Enter", "\r\n"}});
}

TEST(Keys, FollowModifyOtherKeys) {
  expect_keys(
      {.modify_other_keys = 1},
      {{"C-c", "\x03"}, {"M-x", "\x1bx"}, {"C-Space", {'\0'}}, {"C-,", "\x1b[27;5;44~"}, {"S-Enter", "\x1b[27;2;13~"}});
  expect_keys({.modify_other_keys = 2}, {{"A", "A"},
                                         {"Enter", "\r"},
                                         {"S-Tab", "\x1b[Z"},
                                         {"C-c", "\x1b[27;5;99~"},
                                         {"C-S-c", "\x1b[27;6;67~"},
                                         {"M-x", "\x1b[27;3;120~"},
                                         {"C-Tab", "\x1b[27;5;9~"},
                                         {"C-Up", "\x1b[1;5A"}});
}

TEST(Keys, FollowTheKittyFlags) {
  expect_keys({.application_cursor = true, .modify_other_keys = 2, .kitty_keyboard = 1}, {{"a", "a"},
                                                                                          {"A", "A"},
                                                                                          {"Enter", "\r"},
                                                                                          {"Backspace", "\x7f"},
                                                                                          {"Esc", "\x1b[27u"},
                                                                                          {"C-c", "\x1b[99;5u"},
                                                                                          {"M-A", "\x1b[97;4u"},
                                                                                          {"S-Enter", "\x1b[13;2u"},
                                                                                          {"S-Tab", "\x1b[9;2u"},
                                                                                          {"Up", "\x1b[A"},
                                                                                          {"F1", "\x1b[P"},
                                                                                          {"F3", "\x1b[13~"}});
  expect_keys({.kitty_keyboard = 5}, {{"C-S-a", "\x1b[97:65;6u"}, {"C-a", "\x1b[97;5u"}});
  expect_keys({.kitty_keyboard = 8},
              {{"a", "\x1b[97u"}, {"!", "\x1b[49;2u"}, {"Enter", "\x1b[13u"}, {"😀", "\x1b[128512u"}});
  expect_keys({.kitty_keyboard = 31},
              {{"é", "\x1b[233;;233u"}, {"A", "\x1b[97:65;2;65u"}, {"C-a", "\x1b[97;5u"}, {"Tab", "\x1b[9u"}});
}

TEST(Keys, RefuseABadNameByName) {
  for (const char* name : {"", "C-", "Entr", "F13", "X-a", "ab", "\x1b", "\xff", "\xc3", "a\x80"}) {
    EXPECT_THAT([&] { encode_key(name, {}); }, fails_with("no such key: '" + printable(name) + "'"));
  }
}

TEST(Keys, PasteEndsLinesWithCarriageReturns) {
  EXPECT_EQ(encode_paste("a\nb\r\nc\r\r\n\x1b", {}), "a\rb\rc\r\r\x1b");
  EXPECT_EQ(encode_paste("Û\t\n", {.bracketed_paste = true}), "\x1b[200~Û\t\r\x1b[201~");
}

TEST(Keys, PasteCannotEndItsBracket) {
  constexpr std::array pieces{"\x1b", "[", "201~", "\x1b[201~", "\xc2", "\x9b", "\x03"};
  std::mt19937 random(1);
  for (int round = 0; round < 2000; ++round) {
    std::string text;
    while (text.size() < 20) text += pieces.at(random() % pieces.size());
    const std::string bytes = encode_paste(text, {.bracketed_paste = true});
    ASSERT_EQ(bytes.find_first_of("\x1b\x9b\x03", 1), bytes.size() - 6) << printable(text);
  }
}

TEST(Keys, APressIsMatchedInEveryEncoding) {
  for (const terminal::Modes& modes : {terminal::Modes{},
                                       {.modify_other_keys = 2},
                                       {.kitty_keyboard = 1},
                                       {.kitty_keyboard = 8},
                                       {.kitty_keyboard = 31}}) {
    for (const char letter : std::string_view("]dD^\\")) {
      for (const bool control : {false, true}) {
        const std::string bytes = encode_key(std::string(control ? "C-" : "") + letter, modes);
        EXPECT_EQ(match_key(bytes + "x", letter, control), bytes.size()) << printable(bytes);
        EXPECT_EQ(match_key(bytes, letter, !control) + match_key(bytes, 'x', control), 0) << printable(bytes);
        EXPECT_EQ(match_key_noise(bytes), 0) << printable(bytes);
      }
    }
  }
}

TEST(Keys, AMatchIgnoresLocksAndLayouts) {
  for (const std::string_view bytes : {"\x1b[93;197u", "\x1b[93;5:1u", "\x1b[1098::93;5u", "\x1b[57:93;6u"}) {
    EXPECT_EQ(match_key(bytes, ']', true), bytes.size()) << printable(bytes);
  }
  for (const std::string_view bytes : {"", "\x1b", "\x1b[93;5", "\x1b[93;7u", "\x1b[93;5:3u", "\x1b[93;5~"}) {
    EXPECT_EQ(match_key(bytes, ']', true), 0) << printable(bytes);
  }
}

TEST(Keys, ReleasesRepeatsAndBareModifiersAreNoise) {
  for (const std::string bytes : {"\x1b[93;5:3u", "\x1b[93;5:2u", "\x1b[1;1:3A", "\x1b[57442;5u", "\x1b[57358u"}) {
    EXPECT_EQ(match_key_noise(bytes + "d"), bytes.size()) << printable(bytes);
  }
  for (const char* bytes : {"", "d", "\x1b[A", "\x1b[93;5:3", "\x1b[<0;1;1M"}) EXPECT_EQ(match_key_noise(bytes), 0);
}

}  // namespace
}  // namespace berth::test
