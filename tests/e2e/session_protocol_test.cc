// The session protocol as docs/session-protocol.md gives it, byte by byte.

#include "world.h"

namespace berth::test {
namespace {

std::string big_endian(std::uint64_t number, int size) {
  std::string bytes;
  while (size-- > 0) bytes += static_cast<char>(number >> (8U * size));
  return bytes;
}

class SessionProtocol : public WorldWithBox {
 protected:
  enum Type : std::uint8_t {
    open = 0x01,
    input = 0x20,
    input_end = 0x21,
    stop = 0x24,
    attached = 0x40,
    refused = 0x41,
    ended = 0x44,
    output = 0x80,
  };
  static constexpr const char* start_cat = R"({"controller":"me","start":{"argv":["cat"],"input":true}})";

  static std::string frame(Type type, const std::string& payload = {}) {
    return static_cast<char>(type) + big_endian(payload.size(), 3) + payload;
  }

  // The payload of the next frame of that type.
  static std::string next(Channel& stream, Type type) {
    while (true) {
      const std::string header = stream.read(4);
      size_t size = 0;
      for (const unsigned char byte : header.substr(1)) size = (size << 8U) | byte;
      std::string payload = stream.read(size);
      if (header[0] == static_cast<char>(type)) return payload;
    }
  }

  [[nodiscard]] Channel dial(const std::string& first_bytes) const {
    Channel stream = Channel::to_socket(home() + "/berth.sock");
    stream.send(
        "GET /vms/box/sessions/0123456789abcdef0123 HTTP/1.1\r\nHost: berth\r\nConnection: Upgrade\r\n"
        "Upgrade: berth-session.v1\r\n\r\n" +
        first_bytes);
    EXPECT_THAT(stream.read_until("\r\n\r\n"), StartsWith("HTTP/1.1 101"));
    return stream;
  }

  [[nodiscard]] std::string refusal_of(const std::string& first_bytes) const {
    Channel stream = dial(first_bytes);
    return next(stream, refused);
  }
};

TEST_F(SessionProtocol, ResumesAtAPositionAndDropsRepeatedInput) {
  Channel first = dial("");
  first.send(frame(open, start_cat) + frame(input, "one"));
  EXPECT_THAT(next(first, attached), HasSubstr("\"running\":true"));
  EXPECT_EQ(next(first, output), "one");

  Channel second = dial(frame(open, R"({"controller":"me","position":7,"input_position":0})"));
  second.send(frame(input, "one") + frame(input, "two") + frame(input_end));
  EXPECT_EQ(next(second, output), "two");
  EXPECT_THAT(next(second, ended), StartsWith(R"({"ending":"exited","code":0)"));
  EXPECT_THAT(first.read_to_end(), Not(HasSubstr("two")));
}

TEST_F(SessionProtocol, AttachesWhenAStartIsRepeated) {
  Channel first = dial(frame(open, start_cat));
  const std::string greeting = next(first, attached);
  Channel second = dial(frame(open, start_cat));
  EXPECT_EQ(next(second, attached), greeting);
  EXPECT_EQ(out("X pgrep -c cat"), "1\n");
}

TEST_F(SessionProtocol, LetsOnlyTheControllerAct) {
  Channel controller = dial(frame(open, start_cat) + frame(input, "seen"));
  next(controller, output);
  EXPECT_THAT(refusal_of(frame(open, R"({"controller":"other"})")), HasSubstr("another client controls"));

  Channel observer = dial(frame(open, "{}"));
  EXPECT_EQ(next(observer, output), "seen");
  observer.send(frame(stop));
  EXPECT_THAT(next(observer, refused), HasSubstr("forbidden"));
  EXPECT_THAT(refusal_of(frame(open, R"({"position":3})")), HasSubstr("no frame of the log begins at 3"));

  controller.send(frame(input, "alive"));
  EXPECT_EQ(next(controller, output), "alive");
}

TEST_F(SessionProtocol, RefusesWhatItCannotServe) {
  EXPECT_THAT(refusal_of(frame(open, "{}")), HasSubstr("not_found"));
  EXPECT_THAT(refusal_of(frame(open, "{")), HasSubstr("invalid JSON"));
  EXPECT_THAT(refusal_of(frame(input, "early")), HasSubstr("begins with `open`"));
  EXPECT_THAT(refusal_of("\x01\xff\xff\xff"), HasSubstr("too_large"));
  EXPECT_THAT(refusal_of(frame(open, R"({"start":{"terminal":{"cols":0}}})")), HasSubstr("1 to 2000 columns"));
}

TEST_F(SessionProtocol, StartsInAnEpochOnlyUntilTheSandboxRestarts) {
  const auto start_in_this_epoch = [&] {
    write_file(path("refusal"), refusal_of(frame(open, "{}")));
    return frame(open, out(R"(jq -c '{start: {argv: ["true"]}, epoch: .epoch.id}' refusal)"));
  };
  const std::string delayed = start_in_this_epoch();
  run("berth stop; berth start");
  EXPECT_THAT(refusal_of(delayed), HasSubstr("not_found"));
  Channel stream = dial(start_in_this_epoch());
  EXPECT_THAT(next(stream, ended), HasSubstr("exited"));
}

TEST_F(SessionProtocol, RefusesInputBeyondTheWindow) {
  Channel stream = dial(frame(open, R"({"controller":"me","start":{"argv":["sleep","1000"],"input":true}})"));
  for (int count = 0; count < 16; ++count) stream.send(frame(input, std::string(size_t{256} << 10, 'x')));
  EXPECT_THAT(next(stream, refused), HasSubstr("bytes of input may wait"));
}

}  // namespace
}  // namespace berth::test
