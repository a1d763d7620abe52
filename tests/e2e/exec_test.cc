// /exec, /shell and the reports, which the daemon and an agent on its own both serve.

#include "world.h"

namespace berth::test {
namespace {

// `guest METHOD ROUTE [CURL OPTIONS]` and `shell QUERY MESSAGE...` reach the one that is tested.
class Routes : public World, public testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override {
    World::SetUp();
    if (GetParam() == "daemon") {
      run("berth new -n box; cp home/token token");
      port_ = daemon_port();
      prefix_ = "/vms/box";
    } else {
      run("echo 0123456789abcdef >token");
      const std::string address = start_agent("--listen tcp:127.0.0.1:0 --token-file token");
      port_ = std::stoi(address.substr(address.rfind(':') + 1));
    }
    define(fmt::format("base=127.0.0.1:{}{}", port_, prefix_));
    define(R"sh(guest() { curl -sS -H "Authorization: Bearer $(cat token)" -X "$1" "http://$base$2" "${@:3}"; }
      shell() { python3 -W ignore "$FIXTURES/shell_client.py" "ws://$base/shell?$1" "$(cat token)" "${@:2}"; }
      exec_sh() { guest POST "/exec?cmd=sh&args=-c&args=$(jq -rn --arg s "$2" '$s | @uri')&$1" "${@:3}"; })sh");
  }

  [[nodiscard]] Channel post(const std::string& route, const std::string& headers = {}) const {
    Channel channel = Channel::to_port(port_);
    channel.send(fmt::format("POST {}{} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {}\r\n{}\r\n", prefix_,
                             route, out("tr -d '\\n' <token"), headers));
    return channel;
  }

 private:
  int port_ = 0;
  std::string prefix_;
};

INSTANTIATE_TEST_SUITE_P(Of, Routes, testing::Values("daemon", "agent"), [](const auto& which) { return which.param; });

TEST_P(Routes, AnswerABufferedExec) {
  EXPECT_EQ(out("exec_sh 'cwd=/tmp&env=A=b+c' 'echo $A $PWD; echo err >&2; exit 3'"),
            R"({"stdout":"b c /tmp\n","stderr":"err\n","exit_code":3})"
            "\n");
  EXPECT_EQ(out("guest POST '/exec?cmd=printf&args=%5B%25s%5D&args=&args=a;b' | jq -r .stdout"), "[][a;b]\n");
}

TEST_P(Routes, StreamAnExec) {
  EXPECT_EQ(out("exec_sh buffered=false 'echo hi; exit 4' | jq -c '[.type, .data // .exit_code // (.pid > 0)]'"),
            "[\"started\",true]\n[\"stdout\",\"hi\\n\"]\n[\"exit\",4]\n");
}

TEST_P(Routes, KeepBinaryOutput) {
  run(R"(head -c 1M /dev/urandom >data
         send() { exec_sh "$1" cat --data-binary @data; }
         send encoding=base64 | jq -r .stdout | base64 -d | cmp - data
         send '' | jq -r 'select(.invalid_utf8).stdout_base64' | base64 -d | cmp - data
         send 'buffered=false&encoding=base64' | jq -r '.data // empty' | base64 -d | cmp - data
         send buffered=false | jq -r 'select(.data) | .data_base64 // (.data | @base64)' | base64 -d | cmp - data)");
}

TEST_P(Routes, CutTextOnlyBetweenCharacters) {
  run(R"(text="yes € | tr -d '\n' | head -c 3000000"; sh -c "$text" >text
         exec_sh '' "$text" | jq -j .stdout | cmp - text
         exec_sh buffered=false "$text" | jq -j '.data // empty' | cmp - text)");

  Channel exec = post("/exec?cmd=cat&buffered=false", "Content-Length: 4\r\n");
  exec.send("a\xe2\x82");
  exec.read_until(R"("data":"a")");
  exec.send("\xac");
  EXPECT_THAT(exec.read_until("exit"), HasSubstr(R"("data":"€")"));
}

TEST_P(Routes, BoundABufferedExecThatNeverEnds) {
  EXPECT_EQ(out("guest POST /exec?cmd=yes | jq -c '[.truncated, (.stdout | length), .stopped]'"),
            "[true,4194304,\"requested\"]\n");
  if (GetParam() == "daemon" && !sanitized) EXPECT_LT(number("peak_kib $(daemon_pid)"), 64'000);
}

TEST_P(Routes, NameASignalOrATimeout) {
  EXPECT_EQ(out("exec_sh '' 'kill -ABRT $$' | jq -c '[.exit_code, .signal]'"), "[-1,\"SIGABRT\"]\n");
  EXPECT_EQ(out("exec_sh timeout=100ms 'sleep 1000' | jq -c '[.exit_code, .timed_out]'"), "[-1,true]\n");
}

TEST_P(Routes, NameWhatKeepsACommandFromStarting) {
  define(
      "post() { guest POST \"/exec?$1\" -o reply -w '%{http_code} '; jq -r '\"\\(.exit_code) \\(.error)\"' reply; }");
  EXPECT_THAT(out("post cmd=nonesuch"), StartsWith("200 -1 no such program: nonesuch"));
  EXPECT_THAT(out("post 'cmd=true&cwd=/nowhere'"), StartsWith("200 -1 cannot enter the folder /nowhere"));
  EXPECT_EQ(out("post 'cmd=true&user=nemo&buffered=false'"), "200 null no such user: nemo\n");
  EXPECT_EQ(out("post args=x"), "400 -1 cmd is required\n");
  EXPECT_EQ(out("post 'cmd=true&uid=4294967295'"), "400 -1 invalid uid\n");
  EXPECT_EQ(out("post 'cmd=true&args=%00'"), "400 -1 an argument holds a NUL byte\n");
  EXPECT_THAT(out("post 'cmd=true&timeout=soon'"), StartsWith("400 -1 \"soon\" is not a duration"));
}

TEST_P(Routes, EndACommandWhoseClientHangsUp) {
  Channel exec = post("/exec?cmd=sleep&args=1000&buffered=false");
  exec.read_until("\"pid\":");
  const int pid = std::stoi(exec.read_until(","));
  define(fmt::format("is_alive() {{ exec_sh '' 'kill -0 {}' | jq -e '.exit_code == 0'; }}", pid));
  run("is_alive");
  exec.close();
  run("await not is_alive");
}

TEST_P(Routes, ServeSeveralRequestsOnOneConnection) {
  EXPECT_EQ(out(R"(guest POST '/exec?cmd=echo&args=[1-3]' -w '%{num_connects}\n' | jq -j '.stdout? // .')"),
            "1\n12\n03\n0");
}

TEST_P(Routes, GiveAShellOverAWebSocket) {
  const Result result = sh(R"sh(shell 'cols=99&rows=33&term=vt220' 'echo "<$(stty size) $TERM>"; exit')sh");
  EXPECT_THAT(result.out, HasSubstr("<33 99 vt220>"));
  EXPECT_EQ(result.err, "1000 shell exited\n");
  EXPECT_THAT(out(R"sh(shell '' '{broken' '{"type":"resize","cols":50,"rows":10}' 'echo "<$(stty size)>"; exit')sh"),
              HasSubstr("<10 50>"));
  EXPECT_THAT(sh("shell shell=/nonesuch").err, StartsWith("1011 no such program: /nonesuch"));
  EXPECT_EQ(out("guest GET /shell -o /dev/null -w '%{http_code}'"), "426");
}

TEST_P(Routes, KeepBinaryOutputInAShell) {
  run(R"(bytes='seq 400000 | gzip -nf'; sh -c "$bytes" >data
         shell shell=/bin/sh "stty raw -echo; $bytes; exit" | tail -c $(stat -c%s data) | cmp - data)");
}

TEST_P(Routes, ReportOnTheMachine) {
  const std::string health = GetParam() == "daemon" ? "/agent/health" : "/health";
  EXPECT_EQ(out("guest GET " + health + " | jq -c keys"),
            "[\"agent_uptime_sec\",\"agent_version\",\"hostname\",\"userdata_ran\"]\n");
  run("guest GET /stats | jq -e '.mem_total_bytes > .mem_available_bytes and .cpus > 0 and .disk_free_bytes > 0'");
}

}  // namespace
}  // namespace berth::test
