#include "base/text.h"

#include <array>

#include "base/units.h"
#include "checks.h"
#include "net/base64.h"
#include "net/url.h"

namespace berth::test {
namespace {

TEST(Text, CutBetweenCharactersDecodesAsTheWholeDoes) {
  constexpr std::array pieces{"a", "é", "€", "😀", "\xff", "\xe2\x82", "\x80", "\xed\xa0\x80", "\xf0\x9f"};
  std::mt19937 random(1);
  for (int round = 0; round < 2000; ++round) {
    std::string whole;
    while (whole.size() < 30) whole += pieces.at(random() % pieces.size());
    std::string held;
    std::string decoded;
    for (size_t at = 0, size = 0; at < whole.size(); at += size) {
      size = 1 + (random() % 4);
      held += whole.substr(at, size);
      const size_t ready = held.size() - incomplete_utf8_suffix(held);
      decoded += to_valid_utf8(held.substr(0, ready));
      held.erase(0, ready);
    }
    ASSERT_EQ(decoded + to_valid_utf8(held), to_valid_utf8(whole)) << printable(whole);
  }
}

TEST(Text, ReplacesWhatIsNotUtf8) {
  EXPECT_EQ(to_valid_utf8("a€\xff\xc0\x80z"), "a€\uFFFD\uFFFD\uFFFDz");
  EXPECT_EQ(to_valid_utf8("\xed\xa0\x80"), "\uFFFD\uFFFD\uFFFD");
}

TEST(Text, SpellsOutWhatATerminalWouldActOn) {
  EXPECT_EQ(printable("é\x1b[2J\xc2\x9b\x9b\n", "\n"), "é\\x1b[2J\\xc2\\x9b\\x9b\n");
}

TEST(Text, SurvivesBase64AndUrls) {
  std::mt19937 random(2);
  for (size_t size = 0; size < 300; ++size) {
    const std::string bytes = random_bytes(random, size);
    ASSERT_EQ(from_base64(to_base64(bytes)), bytes);
    ASSERT_EQ(Query("a=1&b=" + percent_encode(bytes)).get("b"), bytes);
  }
  EXPECT_EQ(from_base64("YQ"), "a");
  EXPECT_EQ(from_base64("Y Q"), std::nullopt);
}

TEST(Units, ReadDurations) {
  EXPECT_EQ(parse_duration("500ms").count(), 500);
  EXPECT_EQ(parse_duration("1m30s").count(), 90'000);
  EXPECT_EQ(parse_duration("1.5h").count(), 5'400'000);
  for (const char* text : {"", "5", "s", "-1s", "0s", "1e9h", "999999d", "1.2.3s"}) {
    EXPECT_THAT([&] { parse_duration(text); }, fails_with("duration")) << text;
  }
}

TEST(Units, ReadSizes) {
  EXPECT_EQ(parse_size("512", mib), 512);
  EXPECT_EQ(parse_size("1.5G", mib), 1536);
  EXPECT_EQ(parse_size("2 GiB", mib), 2048);
  EXPECT_EQ(parse_size("1k", mib), 1);
  for (const char* text : {"", "G", "0", "-1", "1G1", "512b", "99999999T"}) {
    EXPECT_THAT([&] { parse_size(text, mib); }, fails_with("not a size")) << text;
  }
}

}  // namespace
}  // namespace berth::test
