#include "daemon/transcript/search.h"

#include "checks.h"

namespace berth::test {
namespace {

TEST(LineSearch, FindsWhatALookAtEachLineFindsHoweverTheTextIsCut) {
  std::mt19937 random(1);
  for (int round = 0; round < 1000; ++round) {
    std::vector<std::string> lines(random() % 30);
    std::string text;
    for (std::string& line : lines) {
      while (random() % 4 != 0) line += "abc"[random() % 3];
      text += line + '\n';
    }
    const size_t context = round % 3;
    const auto matches = [&](size_t index) {
      return index < lines.size() && lines[index].find("ab") != std::string::npos;
    };
    std::string expected;
    for (size_t index = 0; index < lines.size(); ++index) {
      bool near = false;
      for (size_t distance = 0; distance <= context; ++distance)
        near |= matches(index + distance) || matches(index - distance);
      if (near) expected += fmt::format("{} {} {};", index + 1, matches(index), lines[index]);
    }

    LineSearch search({.text = "ab", .regex = round % 2 == 0, .context = context});
    for (size_t at = 0, size = 0; at < text.size(); at += size)
      search.add(text.substr(at, size = 1 + (random() % 20)), 0);
    std::string found;
    for (const auto& item : std::move(search).finish().items)
      found += fmt::format("{} {} {};", item.seq, item.match, item.text);
    ASSERT_EQ(found, expected) << text;
  }
}

}  // namespace
}  // namespace berth::test
