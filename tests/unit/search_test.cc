#include "daemon/transcript/search.h"

#include <filesystem>

#include "async/together.h"
#include "base/file.h"
#include "base/ids.h"
#include "checks.h"
#include "daemon/transcript/transcripts.h"
#include "session/key.h"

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

class StoredTranscripts : public testing::Test {
 protected:
  void SetUp() override { std::filesystem::create_directory(folder_); }
  void TearDown() override { std::filesystem::remove_all(folder_); }

  static std::string lines_of(const TranscriptReply& reply) {
    std::string lines;
    for (const auto& item : reply.items) lines += fmt::format("{}:{} ", item.seq, item.text);
    return lines + (reply.incomplete ? "incomplete" : "");
  }

  // Its agent sends one line, and while it is asked for the screen, a second that has scrolled off that screen since.
  void race_the_screen(Transcript& transcript, const std::function<Task<>(Task<ScreenText>)>& use) {
    auto [ours, theirs] = make_socket_pair();
    Connection reader(loop_, std::move(ours));
    Connection agent(loop_, std::move(theirs));
    const std::string first = encode_frame(FrameType::text, "one\n");
    const auto ask = [&]() -> Task<ScreenText> {
      co_await agent.write(first + encode_frame(FrameType::text, "two\n"));
      while (!reader.is_quiet() && reader.buffered().empty()) co_await yield();
      co_return ScreenText{.position = first.size(), .text = "two\nthree\n"};
    };
    loop_.run(transcript.begin_following());
    loop_.run(together(transcript.follow(reader, [] { return false; }), use(ask()), [&] { agent.close(); }));
  }

  std::string folder_ = testing::TempDir() + "berth-test." + random_hex(8);
  Loop loop_;
};

TEST_F(StoredTranscripts, AreSearchedOnlyUpToTheScreen) {
  Transcript transcript(loop_, folder_ + "/t", UINT64_MAX, {});
  ScreenText screen;
  race_the_screen(transcript,
                  [&](Task<ScreenText> ask) -> Task<> { screen = co_await transcript.meet_screen(std::move(ask)); });
  EXPECT_EQ(lines_of(loop_.run(transcript.search({}, screen))), "1:one 2:two 3:three ");
  EXPECT_EQ(lines_of(loop_.run(transcript.search({}, std::nullopt))), "1:one 2:two ");
}

TEST_F(StoredTranscripts, EndWithTheLastScreenAndNothingThatFollowedIt) {
  Transcript transcript(loop_, folder_ + "/t", UINT64_MAX, {});
  race_the_screen(transcript, [&](Task<ScreenText> ask) { return transcript.close_with(std::move(ask)); });
  EXPECT_EQ(lines_of(loop_.run(transcript.search({}, std::nullopt))), "1:one 2:two 3:three ");
}

TEST_F(StoredTranscripts, DropTheirOlderHalfAndKeepTheNumbersOfLines) {
  constexpr std::uint64_t largest = 10'000;
  Transcript transcript(loop_, folder_ + "/t", largest, {});
  std::mt19937 random(1);
  for (std::uint64_t line = 1; line <= 100; ++line) {
    transcript.archive().append({.end = line,
                                 .lines_before = line - 1,
                                 .text = fmt::format("line {}\n", line),
                                 .frames = encode_frame(FrameType::out, random_bytes(random, 1000))});
    std::uint64_t size = 0;
    for (const auto& file : std::filesystem::directory_iterator(folder_)) size += file.file_size();
    ASSERT_LE(size, largest);
    ASSERT_GE(size, std::min(line * 1000, largest / 2));
    ASSERT_EQ(transcript.archive().recover().lines, line);
  }
  EXPECT_EQ(lines_of(loop_.run(transcript.search({.text = "line (1|96|100)$", .regex = true}, std::nullopt))),
            "96:line 96 100:line 100 incomplete");
  const std::string page = loop_.run(transcript.frames_after(0));
  EXPECT_THAT(page, testing::StartsWith(encode_frame(FrameType::gap, encode_number(0))));
  EXPECT_THAT(page, testing::EndsWith(encode_frame(FrameType::gap, encode_number(100))));
}

TEST_F(StoredTranscripts, BeyondTheQuotaLoseTheOldestThatHaveEnded) {
  std::mt19937 random(1);
  std::vector<std::string> ids;
  for (int age = 0; age < 5; ++age) {
    const TranscriptRecord record{.sandbox_id = make_uuid_v7(),
                                  .session = {.key = make_session_key(), .started_at = 100 - age},
                                  .closed = age != 4};
    const std::string stem = folder_ + "/" + ids.emplace_back(public_session_id(record.sandbox_id, record.session.key));
    write_file(stem + ".json", to_json(record));
    Archive(stem, UINT64_MAX).append({.end = 1, .frames = random_bytes(random, 300'000)});
  }
  Events events;
  Transcripts transcripts(loop_, folder_, events, {.all = 1'000'000});
  loop_.run(transcripts.prune([](const std::string&) { return true; }));
  for (int age = 0; age < 5; ++age) {
    const bool kept = age < 2 || age == 4;
    EXPECT_EQ(transcripts.find(ids[age]) != nullptr, kept) << age;
    EXPECT_EQ(path_exists(folder_ + "/" + ids[age] + ".log"), kept) << age;
  }
}

}  // namespace
}  // namespace berth::test
