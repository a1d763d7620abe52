// What a sandbox can reach. These run under tests/with-internet.

#include "world.h"

namespace berth::test {
namespace {

class Network : public World {
 protected:
  void SetUp() override {
    ASSERT_TRUE(environment_variable("BERTH_TEST_INTERNET")) << "run it under tests/with-internet";
    World::SetUp();
    configure("network: open");
    define(R"(clone() { X sh -c 'cd $(mktemp -d); git clone -q "$0/repo.git" && cat repo/README' "$1"; }
              get() { as_root curl -sS --fail-with-body "$@"; })");
  }

  // On every address of the host. `$port` names it.
  void listen_on_the_host() {
    listener_.emplace("exec python3 -u -m http.server 0 2>/dev/null", path(""),
                      std::vector<std::string>{"PATH=/usr/bin"});
    define("port=" + out(fmt::format("echo '{}' | grep -Po 'port \\K\\d+'", listener_->out.read_line())));
    run("echo reached >page; curl -sf http://203.0.113.1:$port/page");
  }

  std::optional<Job> listener_;
};

TEST_F(Network, IsOpenByDefaultAndOutlivesTheDaemon) {
  EXPECT_EQ(out("berth new -n box >&2; kill_daemon; clone http://git.example.test"), "cloned\n");
  EXPECT_EQ(out("X bash -c 'exec 3<>/dev/udp/echo.example.test/7; echo hi >&3; head -c3 <&3'"), "hi\n");
  run("head -c 8M /dev/urandom >big; X curl -sS -T - http://a.example.test/ <big | cmp - <(md5sum <big)");
  EXPECT_EQ(
      out("berth stop; berth start; berth fork box child >&2; berth x child -- curl -sS http://a.example.test/echo"),
      "a.example.test from 203.0.113.1\n");
}

TEST_F(Network, OutlastsAFloodOfUdpSockets) {
  EXPECT_EQ(out(R"(berth new -n box >&2
                   X python3 -c 'import socket
for port in range(20000, 29000):
    with socket.socket(type=socket.SOCK_DGRAM) as one:
        one.bind(("", port)); one.connect(("203.0.113.10", 7)); one.send(b"x"); one.settimeout(60)
        try: one.recv(1)
        except OSError: break
print(port)'; clone http://git.example.test)"),
            "24096\ncloned\n");
  EXPECT_THAT(out("berth logs"), HasSubstr("refused UDP from a new port"));
}

TEST_F(Network, IsOnlyALoopbackWithNone) {
  EXPECT_EQ(out("berth new -n box --network none >&2; X ls /sys/class/net"), "lo\n");
  EXPECT_THAT(sh("clone http://git.example.test"), fails(128, "Could not resolve"));
  EXPECT_THAT(sh("get http://203.0.113.10/echo"), fails(7, "connect"));
}

TEST_F(Network, KeepsEvenItsRootFromTheHost) {
  listen_on_the_host();
  run("berth new -n box");
  for (const std::string host : {"203.0.113.1", "host.example.test", "192.88.99.2", "192.88.99.3", "192.88.99.77"})
    EXPECT_THAT(sh("get http://" + host + ":$port/page"), fails(7, "connect")) << host;
  for (const std::string host :
       {"203.0.113.1", "127.0.0.1", "[::ffff:127.0.0.1]", "loopback.example.test", "localhost"})
    EXPECT_THAT(sh("get --noproxy '' -x 192.88.99.4:3128 http://" + host + ":$port/page"), fails(22, "403")) << host;
  EXPECT_THAT(out("berth logs"), ContainsRegex("refused 203.0.113.1:[0-9]+: it is private or the host's"));
}

TEST_F(Network, ReachesOnlyWhatIsAllowed) {
  run("berth new -n box --allow git.example.test --allow '*.cdn.example.test:80'");
  EXPECT_EQ(out("clone http://git.example.test; get http://A.b.cdn.example.test/echo"),
            "cloned\nA.b.cdn.example.test from 203.0.113.1\n");
  EXPECT_EQ(out("X curl -sSo /tmp/ca http://git.example.test/cert.pem; X git config --global http.sslCAInfo /tmp/ca; "
                "clone https://git.example.test"),
            "cloned\n");
  EXPECT_EQ(
      out("X sh -c '/usr/lib/apt/apt-helper download-file http://git.example.test/work/README /tmp/f >&2; cat /tmp/f'"),
      "cloned\n");
  run("head -c 3M /dev/urandom >big; berth cp big box:; for from in - big; do X curl -sS -T $from "
      "http://git.example.test/ <big | cmp - <(md5sum <big); done");

  EXPECT_THAT(sh("clone http://other.example.test"), fails(128, "403"));
  for (const std::string url :
       {"http://cdn.example.test", "http://xcdn.example.test", "https://a.cdn.example.test", "http://203.0.113.10"})
    EXPECT_THAT(sh("get " + url).err, HasSubstr("403")) << url;
  EXPECT_THAT(sh("get --noproxy '*' http://203.0.113.10/echo"), fails(7, "connect"));
  EXPECT_THAT(sh("get --noproxy '*' http://git.example.test/echo"), fails(6, "resolve"));
  EXPECT_THAT(
      out("berth logs"),
      HasSubstr("refused other.example.test:80: it is not allowed; to reach it, add --allow other.example.test\n"));
}

TEST_F(Network, RefusesANameThatLeadsToTheHostUnlessThatAddressIsAllowed) {
  listen_on_the_host();
  EXPECT_THAT(sh("berth new -n box --allow host.example.test; get http://host.example.test:$port/page"),
              fails(22, "403"));
  EXPECT_EQ(out(R"(berth rm box; berth new -n box --network open --allow 203.0.113.1:$port >&2
                   get http://host.example.test:$port/page; get --noproxy '*' http://203.0.113.1:$port/page
                   clone http://other.example.test)"),
            "reached\nreached\ncloned\n");
  EXPECT_THAT(sh("get --noproxy '*' http://203.0.113.1:1"), fails(7, "connect"));
}

TEST_F(Network, GoesThroughTheProxyOfTheHost) {
  run(R"(export {http,https}_proxy=http://user:p%40ss@proxy.example.test:8080 no_proxy=.direct.example.test
         berth up; berth new -n box; berth new -n strict --allow hidden.example.test)");
  EXPECT_EQ(
      out("get http://hidden.example.test/x; get --proxytunnel http://a.example.test:81/; get "
          "http://a.direct.example.test/echo"),
      "proxied http://hidden.example.test/x\ntunnelled a.example.test:81\na.direct.example.test from 203.0.113.1\n");
  EXPECT_THAT(out("X env; berth logs box"), Not(HasSubstr("ss@")));
  EXPECT_THAT(sh("get http://host.example.test/"), fails(22, "403"));
  EXPECT_THAT(out("berth x strict -- curl -s http://hidden.example.test/ http://a.example.test/"),
              MatchesRegex("proxied http://hidden.example.test/\nberth: refused a.example.test:80.*"));
}

TEST_F(Network, HasAHelperThatIsConfinedAndEndsWithItsMachine) {
  run(R"(berth new -n box; clone http://git.example.test
         find /proc/[0-9]*/fd/2 -lname "$BERTH_HOME/*/network.log" 2>/dev/null | cut -d/ -f3 >pid || true)");
  EXPECT_THAT(out("cat /proc/$(cat pid)/status"),
              AllOf(Not(HasSubstr("Uid:\t0")), HasSubstr("CapEff:\t0000000000000000")));
  run("not ls /proc/$(cat pid)/root/$BERTH_HOME; ls /proc/$(cat pid)/root/vm; berth stop; await has_ended $(cat pid)");
}

using NoNetwork = World;

TEST_F(NoNetwork, IsSaidByDefaultAndAnErrorIfOneWasAskedFor) {
  if (environment_variable("BERTH_TEST_AS") != "bare-user") GTEST_SKIP() << "only the bare user lacks /dev/net/tun";
  configure("network: open");
  const Result result = sh("berth run -- ls /sys/class/net");
  EXPECT_EQ(result.out, "lo\n");
  EXPECT_THAT(result, fails(0, "the sandbox has no network: cannot open /dev/net/tun"));
  for (const std::string flag : {"--network open", "--allow example.test"})
    EXPECT_THAT(sh("berth new " + flag), fails(1, "can have no network here"));
}

}  // namespace
}  // namespace berth::test
