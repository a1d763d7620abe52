// Requests that the daemon must refuse, without harm to anyone else.

#include <sys/socket.h>

#include <random>

#include "world.h"

namespace berth::test {
namespace {

class BadInput : public WorldWithBox {
 protected:
  void SetUp() override {
    WorldWithBox::SetUp();
    daemon_ = number("daemon_pid");
  }

  void TearDown() override {
    EXPECT_EQ(out("X echo well; names"), "well\nbox\n");
    EXPECT_EQ(number("daemon_pid"), daemon_);
    WorldWithBox::TearDown();
  }

  [[nodiscard]] Channel send(const std::string& request) const {
    Channel channel = Channel::to_socket(home() + "/berth.sock");
    channel.send(request);
    return channel;
  }

  [[nodiscard]] std::string create(const std::string& body) const {
    const std::string head = "POST /vms HTTP/1.1\r\nConnection: close\r\nContent-Length: {}\r\n\r\n";
    return send(fmt::format(fmt::runtime(head), body.size()) + body).read_to_end();
  }

  static testing::Matcher<std::string> is_refused(int status, const std::string& cause) {
    return AllOf(StartsWith(fmt::format("HTTP/1.1 {}", status)), HasSubstr(cause));
  }

 private:
  std::int64_t daemon_ = 0;
};

TEST_F(BadInput, MalformedHttp) {
  for (const char* request : {"hello\r\n\r\n", "GET /vms HTTP/9.9\r\n\r\n", "GET /vms HTTP/1.1\r\nno colon\r\n\r\n",
                              "POST /vms HTTP/1.1\r\nContent-Length: -1\r\n\r\n",
                              "POST /vms HTTP/1.1\r\nContent-Length: 2\r\nTransfer-Encoding: chunked\r\n\r\n",
                              "POST /vms HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\nzz\r\n"}) {
    EXPECT_THAT(send(request).read_to_end(), is_refused(400, "malformed HTTP")) << request;
  }
  EXPECT_THAT(send("GET /vms/%zz HTTP/1.0\r\n\r\n").read_to_end(), is_refused(400, "malformed % escape"));
}

TEST_F(BadInput, OversizedHeadersAndBodies) {
  const std::string huge(3'000'000, 'a');
  EXPECT_THAT(send("GET /vms HTTP/1.1\r\nX: " + huge).read_to_end(), is_refused(431, "limited to"));
  EXPECT_THAT(send("GET /" + huge).read_to_end(), is_refused(431, "limited to"));
  EXPECT_THAT(create(huge), is_refused(413, "limited to"));
  EXPECT_THAT(send("POST /vms HTTP/1.1\r\nContent-Length: 999999999999\r\n\r\n").read_to_end(),
              is_refused(413, "limited to"));
  EXPECT_THAT(send("POST /vms HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\nffffff\r\n" + huge).read_to_end(),
              is_refused(413, "limited to"));
}

TEST_F(BadInput, TargetsOfManySmallParts) {
  std::string parts;
  while (parts.size() < 1'000'000) parts += "/a&";
  EXPECT_THAT(send("GET " + parts + " HTTP/1.0\r\n\r\n").read_to_end(), is_refused(400, "at most 64 parts"));
  EXPECT_THAT(send("GET /healthz?" + parts + " HTTP/1.0\r\n\r\n").read_to_end(), StartsWith("HTTP/1.1 200"));
  if (!sanitized) EXPECT_LT(number("peak_kib $(daemon_pid)"), 20'000);
}

TEST_F(BadInput, WrongJson) {
  EXPECT_THAT(create(std::string(500'000, '[')), is_refused(400, "nested deeper"));
  EXPECT_THAT(create("{\"name\":"), is_refused(400, "invalid JSON"));
  EXPECT_THAT(create("[]"), is_refused(400, "must be an object"));
  EXPECT_THAT(create(R"({"cpus":"two"})"), is_refused(400, "cpus must be a whole number"));
  EXPECT_THAT(create(R"({"memory_mb":-1})"), is_refused(400, "MiB of memory"));
  EXPECT_THAT(create(R"({"gpu":"virtio"})"), is_refused(400, "not supported"));
  EXPECT_THAT(create("{\"name\":\"\xff\"}"), is_refused(400, "not UTF-8"));
}

TEST_F(BadInput, ClientsThatStall) {
  std::vector<Channel> stalled;
  stalled.push_back(send("POST /vms HTTP/1.1\r\nContent-Length: 10\r\n\r\n{"));
  while (stalled.size() < 200) stalled.push_back(send("GET /vms HTT"));
  Channel silent = send("");
  EXPECT_EQ(out("X echo served"), "served\n");
  for (Channel& client : stalled) EXPECT_THAT(client.read_to_end(), is_refused(408, "did not arrive in time"));
  EXPECT_EQ(silent.read_to_end(), "");
}

TEST_F(BadInput, MangledRequests) {
  const std::string request =
      "POST /vms/box/exec?cmd=true&args=%41&env=A=b&timeout=5s HTTP/1.1\r\nHost: berth\r\n"
      "Transfer-Encoding: chunked\r\n\r\n3\r\nabc\r\n0\r\n\r\n";
  std::mt19937 random(3);
  for (int round = 0; round < 500; ++round) {
    std::string mangled = request;
    for (int count = 0; count <= round % 3; ++count) mangled[random() % mangled.size()] = static_cast<char>(random());
    Channel client = send(mangled);
    ::shutdown(client.fd(), SHUT_WR);
    EXPECT_THAT(client.read_to_end(), AllOf(StartsWith("HTTP/1.1 "), Not(StartsWith("HTTP/1.1 500")))) << mangled;
  }
}

}  // namespace
}  // namespace berth::test
