// Blocked ranges are judged here, and never dialled.

#include <netinet/in.h>

#include <random>

#include "checks.h"
#include "egress/frames.h"
#include "egress/upstream.h"

namespace berth::test {
namespace {

using egress::Address;
using egress::Policy;

Address at(const std::string& text) { return Address::parse(text).value(); }
bool is_test_host(const Address& address) { return address == at("203.0.113.1"); }

std::vector<std::uint8_t> frame_to(const std::string& to, std::uint16_t port, std::uint8_t protocol = IPPROTO_TCP) {
  std::vector<std::uint8_t> frame(54);
  frame[12] = 0x08;
  frame[14] = 0x45;
  frame[23] = protocol;
  std::ranges::copy(at(to).raw(), &frame[30]);
  frame[36] = port >> 8;
  frame[37] = port & 0xff;
  frame[47] = 2;
  return frame;
}

bool passes(const Policy& policy, const std::vector<std::uint8_t>& frame) {
  return egress::judge_frame(frame, policy, is_test_host).passes;
}

TEST(Egress, KnowsTheEdgesOfEachBlockedRange) {
  for (const char* text : {"0.0.0.0",     "10.0.0.0",        "10.255.255.255",  "100.64.0.0",         "100.100.100.200",
                           "127.0.0.1",   "168.63.129.16",   "169.254.169.254", "172.16.0.0",         "172.31.255.255",
                           "192.0.0.192", "192.168.255.255", "224.0.0.251",     "255.255.255.255",    "::",
                           "::1",         "::10.0.0.1",      "::ffff:10.0.0.1", "64:ff9b::a9fe:a9fe", "64:ff9b:1::1",
                           "2001::1",     "2002:a00:1::",    "fc00::1",         "fd00:ec2::254",      "fe80::1",
                           "fec0::1",     "ff02::1"}) {
    EXPECT_FALSE(Policy(true, {}).lets_dial(at(text), 80, is_test_host)) << text;
    EXPECT_TRUE(Policy(false, {text}).lets_dial(at(text), 80, is_test_host)) << text;
  }
  for (const char* text :
       {"1.0.0.0", "9.255.255.255", "11.0.0.0", "100.63.255.255", "100.128.0.0", "172.15.255.255", "172.32.0.0",
        "192.169.0.0", "203.0.113.10", "223.255.255.255", "64:ff9b::cb00:710a", "2001:db8::1"})
    EXPECT_TRUE(Policy(true, {}).lets_dial(at(text), 80, is_test_host)) << text;
}

TEST(Egress, RefusesARuleThatIsNoHost) {
  for (const char* rule : {"", "*", "*.", "https://a.test", "a.test/x", "a.test:0", "a.test:65536", "a b", "*.10.0.0.1",
                           "10.0.0.0/8", "2130706433", "a.*.test"})
    EXPECT_THAT([&] { Policy(false, {rule}); }, fails_with("cannot allow")) << rule;
}

TEST(Egress, PassesOnlyTheFramesThatThePolicyAllows) {
  const Policy open(true, {"192.168.1.5:8000"});
  EXPECT_TRUE(passes(open, frame_to("203.0.113.10", 80)));
  EXPECT_TRUE(passes(open, frame_to("192.168.1.5", 8000)));
  EXPECT_TRUE(passes(open, frame_to("192.88.99.3", 53, IPPROTO_UDP)));
  EXPECT_FALSE(passes(Policy(false, {"a.test"}), frame_to("192.88.99.3", 53, IPPROTO_UDP)));
  for (const std::uint8_t protocol : {IPPROTO_TCP, IPPROTO_UDP, IPPROTO_ICMP}) {
    for (const char* to :
         {"192.168.1.5", "169.254.169.254", "203.0.113.1", "192.88.99.2", "192.88.99.3", "255.255.255.255"})
      EXPECT_FALSE(passes(open, frame_to(to, 80, protocol))) << to;
  }
  for (const auto& [at, value] : {std::pair(20, 0x20), {21, 1}, {14, 0x46}, {12, 0x86}, {23, IPPROTO_GRE}}) {
    auto frame = frame_to("192.168.1.5", 8000);
    frame[at] = value;
    EXPECT_FALSE(passes(open, frame)) << at;
  }
}

TEST(Egress, PassesNoMangledFrameToABlockedAddress) {
  std::mt19937 random(7);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  const Policy open(true, {});
  for (int round = 0; round < 20000; ++round) {
    auto frame = frame_to(round % 2 == 0 ? "10.1.2.3" : "169.254.169.254", random());
    for (int edits = 0; edits < 3; ++edits)
      frame[random() % 2 == 0 ? 14 + (random() % 16) : 34 + (random() % 20)] = random();
    frame.resize(random() % 70);
    ASSERT_FALSE(passes(open, frame)) << round;
  }
}

TEST(Egress, ReadsTheHostsProxyVariables) {
  const egress::Upstream upstream(
      {{"https_proxy", "proxy.test:3128"}, {"no_proxy", "*.corp.test, 203.0.113.0/25,a.test:81"}});
  const auto is_proxied = [&](const char* place) {
    return upstream.proxy_for(egress::Place::parse(place).value(), true).has_value();
  };
  for (const char* place : {"xcorp.test:443", "203.0.113.128:443", "a.test:443"})
    EXPECT_TRUE(is_proxied(place)) << place;
  for (const char* place : {"corp.test:443", "a.corp.test:443", "203.0.113.127:443", "a.test:81"})
    EXPECT_FALSE(is_proxied(place)) << place;
  EXPECT_FALSE(upstream.proxy_for({"b.test", 80}, false));
  EXPECT_THAT([] { egress::Upstream({{"http_proxy", std::string("socks5://proxy.test")}}); },
              fails_with("http_proxy must be like"));
}

}  // namespace
}  // namespace berth::test
