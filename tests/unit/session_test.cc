#include <vector>

#include "checks.h"
#include "session/input_ledger.h"
#include "session/key.h"
#include "session/output_log.h"

namespace berth::test {
namespace {

TEST(OutputLog, AlwaysHoldsTheNewestWholeFrames) {
  std::mt19937 random(1);
  for (const size_t capacity : {16, 61, 256}) {
    std::vector<char> ring(capacity);
    LogBounds bounds;
    OutputLog log(ring, bounds);
    std::string everything;
    std::vector<Position> starts;
    for (int round = 0; round < 3000; ++round) {
      std::string payload = random_bytes(random, 1 + (random() % (capacity - FrameHeader::size)));
      if (round % 2 == 0) {
        log.append(FrameType::out, payload);
      } else {
        const std::span<char> room = log.prepare(payload.size());
        payload.resize(payload.copy(room.data(), room.size()));
        log.commit(FrameType::out, payload.size());
      }
      starts.push_back(everything.size());
      everything += encode_frame(FrameType::out, payload);

      const Position oldest_that_fits = *std::ranges::lower_bound(starts, std::max(bounds.end, capacity) - capacity);
      ASSERT_EQ(bounds, (LogBounds{oldest_that_fits, everything.size()}));
      ASSERT_EQ(log.copy(bounds.begin, bounds.end), everything.substr(bounds.begin));
      ASSERT_EQ(log.last_boundary(bounds.begin, bounds.end - 1), starts.back());
    }
  }
}

TEST(InputLedger, DeliversEachFrameOnceWhateverIsLost) {
  std::mt19937 random(2);
  InputLedger ledger;
  std::vector<std::string> added;
  std::vector<std::string> taken;
  std::uint64_t next_number = 0;
  const auto deliver = [&] {
    const auto frame = ledger.take_unsent();
    ASSERT_LE(next_number, taken.size());
    if (next_number++ == taken.size()) taken.push_back(*frame);
  };
  for (int round = 0; round < 20'000; ++round) {
    const auto step = random() % 10;
    if (step < 2) {
      ledger.add(FrameType::input, std::to_string(round));
      added.push_back(encode_frame(FrameType::input, std::to_string(round)));
    } else if (step < 7 && ledger.has_unsent()) {
      deliver();
    } else if (step == 7) {
      ledger.acknowledge({.frames_taken = taken.size()});
    } else if (step == 8) {
      if (ledger.has_unsent()) ledger.take_unsent();  // Lost with its connection.
      next_number = ledger.rewind();
    }
  }
  while (ledger.has_unsent()) deliver();
  EXPECT_EQ(taken, added);
}

TEST(InputLedger, CountsWhatTheAgentHoldsAgainstTheWindow) {
  InputLedger ledger;
  ledger.add(FrameType::input, std::string(1000, 'x'));
  EXPECT_EQ(ledger.room(), input_window - 1004);
  ledger.take_unsent();
  ledger.acknowledge({.frames_taken = 1, .bytes_waiting = 600});
  EXPECT_EQ(ledger.room(), input_window - 600);
  EXPECT_THAT([&] { ledger.acknowledge({.frames_taken = 2}); }, fails_with("not sent"));
}

TEST(SessionId, EndsAsItsSandboxsDoes) {
  const std::string key = make_session_key();
  const std::string id = public_session_id("0190a0b0-0000-7000-8000-0123456789ab", key);
  EXPECT_THAT(id, testing::MatchesRegex("[0-9a-f]{8}(-[0-9a-f]{4}){3}-0123456789ab"));
  EXPECT_TRUE(is_session_key(key));
  EXPECT_EQ(id.substr(0, 8), key.substr(0, 8));
}

}  // namespace
}  // namespace berth::test
