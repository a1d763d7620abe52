// berth-agent on its own: who may call it, and the line protocol.

#include <unistd.h>

#include "net/base64.h"
#include "world.h"

namespace berth::test {
namespace {

using AgentAlone = World;

TEST_F(AgentAlone, IsOneStaticProgram) {
  if (sanitized) GTEST_SKIP() << "the sanitizers need dynamic linking";
  EXPECT_THAT(sh("ldd $(command -v berth-agent)"), fails(1, "not a dynamic executable"));
}

TEST_F(AgentAlone, OpensOnlyWhatItIsToldAndNoPortWithoutAChoice) {
  EXPECT_THAT(sh("berth-agent"), fails(2, "nothing to listen on"));
  EXPECT_THAT(sh("berth-agent --listen tcp:127.0.0.1:0"), fails(2, "--token-file"));
  EXPECT_THAT(sh("berth-agent --listen tcp:127.0.0.1:0 --token-file none"), fails(1, "cannot open none"));
  EXPECT_THAT(sh("echo >empty; berth-agent --listen tcp:127.0.0.1:0 --token-file empty"), fails(2, "one token"));
}

TEST_F(AgentAlone, TreatsAnInheritedTcpSocketLikeOneOfItsOwn) {
  EXPECT_THAT(sh(R"(python3 -c 'import os, socket
listener = socket.create_server(("127.0.0.1", 0))
os.dup2(listener.fileno(), 9)
os.execlp("berth-agent", "berth-agent", "--listen", "fd:9")')"),
              fails(2, "--token-file"));
}

TEST_F(AgentAlone, NeedsItsTokenOnTcp) {
  run(R"(printf '\xef\xbb\xbf0123456789abcdef\r\n' >token)");
  define("url=http://" + start_agent("--listen tcp:127.0.0.1:0 --token-file token").substr(4));
  define("code() { curl -sS -o /dev/null -w '%{http_code}' $url/health \"$@\"; }");
  EXPECT_EQ(out("code"), "401");
  EXPECT_EQ(out("code -H 'Authorization: Bearer 0123456789abcdeX'"), "401");
  EXPECT_EQ(out("code -I -H 'Authorization: Bearer 0123456789abcdef'"), "200");
}

TEST_F(AgentAlone, RefusesWebPagesEvenWithoutAToken) {
  define("url=http://" + start_agent("--listen tcp:127.0.0.1:0 --no-auth").substr(4));
  EXPECT_EQ(out("curl -sS $url/readiness"), "{}\n");
  EXPECT_THAT(out("curl -sS -X POST -H 'Origin: http://page.test' $url/exec?cmd=id"), HasSubstr("refused"));
}

TEST_F(AgentAlone, RunsNothingForAnotherUser) {
  if (::geteuid() != 0) GTEST_SKIP() << "only root can call as another user";
  start_agent("--listen unix:agent.sock --line-listen unix:lines.sock");
  define(R"(stranger() { setpriv --reuid 65534 --regid 65534 --clear-groups "$@"; }
            call() { stranger curl -sS --unix-socket agent.sock -X POST http://agent/exec?cmd=id; })");
  EXPECT_EQ(sh("chmod 755 .; call").status, 7);
  EXPECT_THAT(out("chmod 777 *.sock; call"), HasSubstr("only the agent's own user"));
  EXPECT_EQ(sh(R"(stranger python3 -c 'import socket; s = socket.socket(socket.AF_UNIX); s.connect("lines.sock")
print(s.recv(100))')")
                .out,
            "b''\n");
}

TEST_F(AgentAlone, KeepsItsOwnEnvironmentAndDescriptorsFromCommands) {
  start_agent("--listen unix:agent.sock 7</dev/null");
  define("call() { curl -sS --unix-socket agent.sock -X POST \"http://agent/exec?$1\" | jq -j .stdout; }");
  EXPECT_THAT(out("call cmd=env"), AllOf(HasSubstr("HOME="), Not(HasSubstr("AGENT_SECRET"))));
  EXPECT_EQ(out("call 'cmd=ls&args=/proc/self/fd'"), "0\n1\n2\n3\n");
}

class LineProtocol : public World {
 protected:
  void SetUp() override {
    World::SetUp();
    start_agent("--line-listen unix:lines.sock");
    lines_ = Channel::to_socket(path("lines.sock"));
  }

  std::string ask(const std::string& request) {
    lines_.send(request + "\n");
    return lines_.read_line();
  }

  Channel lines_{Fd()};
};

TEST_F(LineProtocol, AnswersPingAndStaysOpenAfterMistakes) {
  EXPECT_THAT(ask("nonsense"), StartsWith(R"({"ok":false,"error":"invalid JSON)"));
  EXPECT_THAT(ask(R"({"op":"dance"})"), HasSubstr("op must be ping or exec"));
  EXPECT_THAT(ask(R"({"op":"exec","command":7})"), HasSubstr("command must be a string"));
  EXPECT_THAT(ask(std::string(100'000, '[')), HasSubstr("nested deeper"));
  EXPECT_THAT(ask(R"({"op":"exec","command":"true","cwd":"/nowhere"})"), HasSubstr("folder /nowhere"));
  EXPECT_EQ(ask("\r\n{\"op\":\"ping\"}\r"),
            R"({"ok":true,"version":1,"capabilities":["ping","exec"],"display":{"width":1280,"height":800}})"
            "\n");
}

TEST_F(LineProtocol, RunsACommandWithItsFolderAndVariables) {
  EXPECT_EQ(ask(R"({"op":"exec","command":"echo $A $PWD >&2; exit 3","cwd":"/tmp","env":{"A":"b"}})"),
            "{\"e\":\"" + to_base64("b /tmp\n") + "\"}\n");
  EXPECT_EQ(lines_.read_line(), "{\"x\":3}\n");
}

TEST_F(LineProtocol, KeepsBinaryInputAndOutput) {
  const std::string data = out("head -c 1M /dev/urandom | tee data");
  lines_.send("{\"op\":\"exec\",\"command\":\"cat\"}\n{\"i\":\"" + to_base64(data) + "\"}\n{\"eof\":true}\n");
  write_file(path("reply"), lines_.read_until("{\"x\":0}\n"));
  run("jq -r '.o // empty' reply | base64 -d | cmp - data");
}

TEST_F(LineProtocol, PassesSignals) {
  ask(R"({"op":"exec","command":"echo ready; exec sleep 1000"})");
  EXPECT_EQ(ask(R"({"sig":15})"), "{\"x\":143}\n");
}

TEST_F(LineProtocol, EndsTheTreeWhenTheConnectionIsLost) {
  write_file(path("reply"), ask(R"({"op":"exec","command":"setsid sleep 1000 & echo $!; wait"})"));
  define("pid=$(jq -r .o reply | base64 -d)");
  run("not has_ended $pid");
  lines_.close();
  run("await has_ended $pid");
}

}  // namespace
}  // namespace berth::test
