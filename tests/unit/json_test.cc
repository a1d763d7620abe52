#include "protocol/json.h"

#include "checks.h"
#include "protocol/daemon_messages.h"
#include "protocol/session_messages.h"
#include "session/record.h"

namespace berth::test {
namespace {

TEST(Json, CarriesASessionsRecordWithAnyBytesInIt) {
  std::mt19937 random(1);
  for (int round = 0; round < 200; ++round) {
    const auto bytes = [&] { return random_bytes(random, random() % 40); };
    const SessionRecord record{
        .key = bytes(),
        .command = {.argv = {bytes(), bytes()}, .env = {{bytes(), bytes()}}, .terminal = TerminalSize{3, 4}},
        .tree_mark = UINT64_MAX - random(),
        .wait_status = round,
        .stop = {StopCause::timeout, 5, true},
        .outcome = Outcome{.ending = Ending::signaled, .signal = 9},
        .log = {random(), random()},
        .controller = {bytes(), 1, 2, 3},
        .input = {bytes(), true}};
    ASSERT_EQ(from_json<SessionRecord>(to_json(record)), record) << to_json(record);
  }
}

TEST(Json, KeepsDefaultsAndIgnoresWhatIsUnknown) {
  const CreateRequest request = parse_create_request(R"({"name":null,"later":[1],"gpu":"","forwards":[]})");
  EXPECT_EQ(request.name, "");
  EXPECT_TRUE(request.persistent);
}

TEST(Json, RefusesAShortTextThatWouldFillTheMemory) {
  std::string sessions = "[{}";
  while (sessions.size() < 1'000'000) sessions += ",{}";
  EXPECT_THAT([&] { from_json<std::vector<SessionInfo>>(sessions + "]"); }, fails_with("must be shorter"));
}

TEST(Json, NamesTheFieldThatIsWrong) {
  EXPECT_THAT([] { parse_create_request(R"({"cpus":1e30})"); }, fails_with("cpus must be a whole number"));
  EXPECT_THAT([] { parse_create_request(R"({"tags":{"team":1}})"); }, fails_with("team must be a string"));
  EXPECT_THAT([] { parse_create_request(R"({"arch":"mips"})"); }, fails_with("must be the host's"));
  EXPECT_THAT([] { from_json<Outcome>(R"({"ending":"gone"})"); }, fails_with("ending must be a known word"));
}

}  // namespace
}  // namespace berth::test
