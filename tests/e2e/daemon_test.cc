// berthd: starting, its API, and who may use it.

#include <unistd.h>

#include <csignal>

#include "world.h"

namespace berth::test {
namespace {

using Daemon = World;

TEST_F(Daemon, IsStartedOnceByManyClients) {
  EXPECT_EQ(number("for i in $(seq 8); do daemon_pid & done | sort -u | wc -l"), 1);
  EXPECT_THAT(sh("berthd"), fails(3, "another berthd"));
  EXPECT_EQ(out("berth up; stat -c %a home home/token home/berth.sock home/state.db"), "700\n600\n600\n600\n");
}

TEST_F(Daemon, SharesNothingWithAnotherHome) {
  run("berth new -n box");
  EXPECT_EQ(out("export BERTH_HOME=$PWD/$(printf 'long%.0s' $(seq 40))/'a b,c:d'; names; "
                "berth run -n box -- echo works; berth down"),
            "works\n");
}

TEST_F(Daemon, TakesUpItsSandboxesAfterBeingKilled) {
  run("berth new -n box --label a=b; berth new -n idle; berth stop idle; berth x box --detach -- sleep 1000");
  const std::string before = out("berth ls --json; berth session list --json | jq 'del(.[].pty_ws_url)'");
  run("kill_daemon");
  EXPECT_EQ(out("berth ls --json; berth session list --json | jq 'del(.[].pty_ws_url)'"), before);
  run("runs_in_box 'sleep 1000'");
}

TEST_F(Daemon, NoticesASandboxThatDiedWhileItWasAway) {
  run("berth new -n box; X touch kept; agent=$(agent_pid); berth down; kill_and_wait $agent");
  EXPECT_EQ(out("berth status --json | jq -r .status; berth start; X ls"), "stopped\nkept\n");
}

TEST_F(Daemon, StopsItsSandboxesOnlyWhenTold) {
  run("berth new -n box; agent=$(agent_pid); berth down; not has_ended $agent; berth down --all; has_ended $agent");
}

TEST_F(Daemon, IsNotHeldUpByASandboxThatHangs) {
  run("berth new -n box; berth new -n other; kill -STOP $(agent_pid)");
  Job stuck = start("X echo late");
  EXPECT_EQ(out("berth x other -- echo prompt; names; kill -CONT $(agent_pid)"), "prompt\nbox\nother\n");
  EXPECT_EQ(stuck.finish().out, "late\n");
}

TEST_F(Daemon, ServesTheLifeOfASandbox) {
  run("berth up");
  define("call() { api \"$@\" -w '%{http_code}'; }");
  EXPECT_EQ(out("call GET /vms"), "[]\n200");
  EXPECT_THAT(out("call GET /readyz"), EndsWith("503"));
  EXPECT_THAT(out(R"(call POST /vms -d '{"name":"box","tags":{"a":"b"},"future":1}')"),
              AllOf(HasSubstr(R"("name":"box","status":"running","persistent":true)"), EndsWith("201")));
  EXPECT_THAT(out("call GET /readyz"), EndsWith("200"));
  EXPECT_EQ(out("api POST '/vms?stream=1' | tail -1 | jq -c '[.phase, .instance.name]'"), "[\"ready\",\"sbox-1\"]\n");
  EXPECT_EQ(out("call POST /vms/box/shutdown"), "{\"message\":\"shutdown\",\"name\":\"box\"}\n200");
  EXPECT_THAT(out("call POST /vms/box/exec?cmd=true"), EndsWith("409"));
  EXPECT_EQ(out("api POST /vms/box/start | jq -r .status"), "running\n");
  EXPECT_EQ(out("call DELETE /vms/box"), "{\"message\":\"deleted\",\"name\":\"box\"}\n200");
  EXPECT_THAT(out("call GET /vms/box"), EndsWith("not found\"}\n404"));
  EXPECT_THAT(out("call PUT /vms"), EndsWith("405"));
  EXPECT_THAT(out("api GET /metrics"),
              AllOf(HasSubstr("\nberth_vms_created_total 2\n"), HasSubstr("\nberth_vms_running 1\n")));
  EXPECT_THAT(out("berth logs --daemon"), ContainsRegex("time=\\S+ level=info event=\"sandbox removed\" name=box\n"));
}

TEST_F(Daemon, KeepsASandboxThatWasStreamedToAnOldClient) {
  EXPECT_EQ(out("berth up; api POST '/vms?stream=1' --http1.0 | jq -r .phase; berth down; names"),
            "wait_agent\nready\nsbox-1\n");
}

TEST_F(Daemon, EndsAnExecWhoseClientLeavesWhileItsInputIsBackedUp) {
  run("berth new -n box");
  Job client =
      start(R"(exec curl --unix-socket home/berth.sock -X POST -T - 'http://berth/vms/box/exec?cmd=sleep&args=1000' \
                          </dev/zero)");
  run("await runs_in_box 'sleep 1000'; for round in $(seq 20); do X true; done");
  client.signal(SIGKILL);
  run("await not runs_in_box 'sleep 1000'");
}

TEST_F(Daemon, DoesNotStartWithoutItsLog) {
  EXPECT_THAT(sh("mkdir home/berthd.log; berth up"), fails(1, "berthd.log: Is a directory"));
  run("rmdir home/berthd.log");
}

TEST_F(Daemon, RelaysReadiness) {
  run(R"(berth new -n box; as_root sh -c 'cd /var/lib/berth; mkdir readiness; echo READY >readiness/state')");
  EXPECT_EQ(out("berth agent health --json | jq -c .readiness"), "{\"state\":\"ready\"}\n");
}

TEST_F(Daemon, NeedsItsTokenOnTcp) {
  define("url=$(daemon_url); code() { curl -sS -o /dev/null -w '%{http_code}' $url\"$@\"; }");
  EXPECT_EQ(out("code /healthz"), "200");
  for (const std::string header : {"X: y", "Authorization: Bearer", "Authorization: Bearer $(cut -c2- home/token)",
                                   "Authorization: Basic $(cat home/token)"}) {
    EXPECT_EQ(out("code /vms -X POST -H \"" + header + "\""), "401") << header;
  }
  EXPECT_EQ(out("code /healthz/../vms --path-as-is"), "401");
  EXPECT_EQ(out("code /vms -H \"Authorization: Bearer $(cat home/token)\""), "200");
  EXPECT_THAT(sh("BERTH_API=$url BERTH_TOKEN=wrong berth ls"), fails(4, "refused the token"));
  EXPECT_EQ(out("names"), "");
}

TEST_F(Daemon, RefusesWebPagesEvenWithTheToken) {
  for (const std::string origin : {"http://page.test", "null"}) {
    EXPECT_EQ(out("curl -sS -o /dev/null -w '%{http_code}' -d {} -H 'Origin: " + origin +
                  "' -H \"Authorization: Bearer $(berth up; cat home/token)\" $(daemon_url)/vms; names"),
              "403");
  }
}

TEST_F(Daemon, DoesNotStartWithABadToken) {
  define("umask 077; rm -rf home/token");
  EXPECT_THAT(sh(": >home/token; berth up"), fails(1, "must hold one token"));
  EXPECT_THAT(sh("echo short >home/token; berth up"), fails(1, "must hold one token"));
  EXPECT_THAT(sh("seq 100 >home/token; berth up"), fails(1, "must hold one token"));
  EXPECT_THAT(sh("mkdir home/token; berth up"), fails(1, "cannot read"));
  EXPECT_THAT(sh("ln -s nowhere home/token; berth up"), fails(1, "cannot read"));
  EXPECT_THAT(sh("uname -a | md5sum | cut -c-32 >home/token; chmod 644 home/token; berth up"), fails(1, "chmod 600"));
  if (::geteuid() != 0) EXPECT_THAT(sh("install -m 0 /etc/passwd home/token; berth up"), fails(1, "Permission denied"));
  EXPECT_FALSE(path_exists(home() + "/berth.sock"));
}

TEST_F(Daemon, NamesTheLineAndKeyOfAMistakeInItsConfig) {
  configure("# limits\nmemory: 1G\nprocesses: lots\n");
  EXPECT_THAT(sh("berth ls"), fails(1, "config.yaml:3: processes: \"lots\""));
  configure("");
  EXPECT_THAT(sh("BERTH_LISTEN=0.0.0.0:0 berth up"), fails(1, "not on loopback"));
}

TEST_F(Daemon, NamesTheFixWhereUserNamespacesAreForbidden) {
  const Result result = sh(R"(unshare --map-root-user sh -c 'echo 0 >/proc/sys/user/max_user_namespaces
                                berth new; status=$?; berth doctor; berth down; exit $status')");
  EXPECT_THAT(result, fails(4, "sysctl user.max_user_namespaces"));
  EXPECT_THAT(result.out, ContainsRegex("failed +users .*sysctl"));
  run("rm -r home/*");
}

}  // namespace
}  // namespace berth::test
