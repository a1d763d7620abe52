// Making, stopping, pausing and removing sandboxes.

#include <csignal>

#include "world.h"

namespace berth::test {
namespace {

class Lifecycle : public World {
 protected:
  [[nodiscard]] std::string status() const { return out("berth status box --json | jq -j .status"); }
};

TEST_F(Lifecycle, RunUsesAFreshSandboxAndRemovesIt) {
  EXPECT_EQ(sh("echo in | berth run -- sh -c 'cat; touch mark; exit 4'"), (Result{4, "in\n", ""}));
  EXPECT_EQ(out("berth run -- ls; names"), "");
}

TEST_F(Lifecycle, RunsSideBySideDoNotDisturbEachOther) {
  EXPECT_EQ(sh("seq 150 | xargs -P12 -n1 berth run -- echo | sort -n; names"), sh("seq 150"));
}

TEST_F(Lifecycle, RunRemovesItsSandboxWhenInterrupted) {
  for (const std::string trap : {"", "trap '' INT;"}) {
    Job job = start("exec berth run -n box -- sh -c \"" + trap + "echo ready; exec sleep 1000\"");
    job.out.read_line();
    const auto agent = number("agent_pid");
    job.signal(SIGINT);
    EXPECT_EQ(job.finish().status, 128 + SIGINT);
    EXPECT_EQ(out(fmt::format("has_ended {}; names", agent)), "");
  }
}

TEST_F(Lifecycle, RunRemovesItsSandboxWhenKilledAndListsItUntilThen) {
  Job job = start("exec berth run -n box -- sh -c \"trap '' TERM; echo ready; sleep 1000\"");
  job.out.read_line();
  const auto agent = number("agent_pid");
  job.signal(SIGKILL);
  run(fmt::format("await not is_listed box; has_ended {}", agent));
}

TEST_F(Lifecycle, RunIsRemovedByTheNextDaemonIfBothWereKilled) {
  Job job = start("exec berth run -n box -- sh -c 'echo ready; sleep 1000'");
  job.out.read_line();
  const auto agent = number("agent_pid");
  job.signal(SIGSTOP);
  run("kill_daemon");
  job.signal(SIGKILL);
  run(fmt::format("await not is_listed box; has_ended {}", agent));
}

TEST_F(Lifecycle, ADetachedRunGoesWhenItsCommandEnds) {
  run(R"(berth run -n box --detach -- sh -c 'until [ -e go ]; do sleep 0.01; done'
         is_listed box; X touch go || true; await not is_listed box)");
}

TEST_F(Lifecycle, StopWarnsProcessesAndKeepsFiles) {
  run("berth new -n box; X sh -c 'echo kept | tee /work/a /tmp/b ~/c'; as_root touch /usr/local/d /etc/e");
  Job job = start(R"(X sh -c 'trap "echo warned >note; exit 5" TERM; echo ready; sleep 1000 & wait')");
  job.out.read_line();
  run("berth stop; berth stop");
  EXPECT_THAT(job.finish(), fails(5, "the sandbox was stopped"));
  EXPECT_EQ(status(), "stopped");
  EXPECT_THAT(out("berth logs"), HasSubstr("event=stopped"));
  EXPECT_THAT(sh("X true"), fails(125, "berth start box"));

  run("berth down; berth start");
  EXPECT_EQ(out("X sh -c 'cat /work/a /tmp/b ~/c /usr/local/d /etc/e note'"), "kept\nkept\nkept\nwarned\n");
  EXPECT_THAT(sh("berth start"), fails(3, "running already"));
}

TEST_F(Lifecycle, StopGivesBackgroundJobsTheirGraceThoughAReaderIsStuck) {
  // The job takes its time on purpose, as one that flushes its data does.
  run(R"(berth new -n box; X sh -c '(trap "sleep 0.3; touch flushed; exit" TERM; sleep 1000 & wait) &'
         await runs_in_box 'sleep 1000')");
  Job unread = start("X yes");
  unread.out.read_line();
  EXPECT_EQ(out("berth stop; berth start; X ls"), "flushed\n");
}

TEST_F(Lifecycle, PauseFreezesACommandUntilResume) {
  if (!has_cgroups()) GTEST_SKIP() << without_cgroups;
  run("berth new -n box");
  Job job = start("X cat");
  job.in.send("before\n");
  job.out.read_line();
  run("berth pause");
  job.in.send("during\n");
  EXPECT_THAT(sh("X true"), fails(125, "berth resume box"));
  run("kill_daemon");
  EXPECT_EQ(status(), "paused");
  EXPECT_FALSE(wait_until_readable(job.out.fd(), Clock::now()));
  run("berth resume");
  EXPECT_EQ(job.finish(), (Result{0, "during\n", ""}));
  run("berth pause; berth stop; berth start; berth pause; berth rm box");
}

TEST_F(Lifecycle, RemoveSparesWorkUnlessForced) {
  run("berth new -n box; berth x --detach -- sleep 1000; as_root sh -c 'mkdir -p /a/b; chmod 0 /a/b /a'");
  EXPECT_THAT(sh("berth rm box"), fails(3, "--force"));
  EXPECT_THAT(sh("berth rm"), fails(2, "name the sandboxes"));
  run("runs_in_box 'sleep 1000'; pid=$(agent_pid); berth rm --force box; has_ended $pid");
  EXPECT_THAT(sh("berth rm box"), fails(1, "not found"));
}

TEST_F(Lifecycle, LabelsSelect) {
  run("berth new -n a --label team=x --label ci=1; berth new -n b --label team=x; berth new -n c");
  EXPECT_EQ(out("berth ls --label team=x --label ci=1 --json | jq -r '.[].name'"), "a\n");
  EXPECT_EQ(out("berth rm --label team=x; names"), "c\n");
}

TEST_F(Lifecycle, ATimeToLiveStopsOrRemoves) {
  run(R"(berth new -n box --ttl 300ms; berth new -n other --ttl 300ms --rm; kill_daemon
         is_stopped() { berth status box | grep -q 'status *stopped'; }
         await is_stopped; await not is_listed other)");
}

TEST_F(Lifecycle, CapsAreRefusedByName) {
  configure("max_sandboxes: 2\nmax_memory_each: 2G\nmax_memory_total: 5G");
  run("berth down; berth new -n box; berth new -n b; berth stop b");
  EXPECT_THAT(sh("berth new -m 3G"), fails(1, "resource cap: max_memory_each is 2048 MiB, and this would make 3072"));
  EXPECT_THAT(sh("berth fork box c d"), fails(1, "resource cap: max_sandboxes is 2, and this would make 3"));
  EXPECT_EQ(out("for i in 1 2 3; do (berth new >/dev/null 2>&1 && echo 0 || echo $?) & done | sort | xargs"),
            "0 1 1\n");
  EXPECT_THAT(sh("berth start b"), fails(1, "max_sandboxes"));
  EXPECT_EQ(out("api GET /info | jq -r .max_memory_mb_total"), "5120\n");
  configure("max_memory_total: 5G");
  EXPECT_THAT(sh("berth down; berth start b"), fails(1, "max_memory_total is 5120 MiB, and this would make 6144"));
}

TEST_F(Lifecycle, ANameGoesToOneOfThoseWhoAskAtOnce) {
  EXPECT_EQ(out("for i in $(seq 6); do (berth new -n box >/dev/null 2>&1 && echo 0 || echo $?) & done | sort"),
            "0\n3\n3\n3\n3\n3\n");
  EXPECT_THAT(sh("berth new -n ../up"), fails(1, "is not a name"));
}

TEST_F(Lifecycle, AFailedCreateLeavesNothing) {
  EXPECT_THAT(sh("berth new -n box -i 'no such'"), fails(1, "not an image's name"));
  EXPECT_THAT(sh("berth new -n box --runtime nonesuch"), fails(1, "no runtime \"nonesuch\""));
  run("echo 'oci_runtime: /usr/bin/false' >home/config.yaml; berth down");
  EXPECT_THAT(sh("berth new -n box"), fails(1, "did not start"));
  EXPECT_EQ(out("names; ls home/containers/boxes; berth down; sed -i /level=error/d home/berthd.log"), "");
  configure("");
  run("berth new -n box");
}

TEST_F(Lifecycle, ACreateThatIsCutOffLeavesAWholeSandboxOrNothing) {
  // The delays are not waits: they move the kill through the steps of a create.
  run(R"sh(berth run -- true
    for ms in $(seq 0 24); do
      daemon=$(daemon_pid)
      berth new -n "cut-$ms" & sleep "$(printf 0.%03d $ms)"
      kill_and_wait $daemon; wait
    done
    is_settled() { berth ls --json | jq -e 'all(.status == "running")'; }; await is_settled
    for name in $(names); do berth x $name -- true; done
    matches_store() { [ "$(berth ls --json | jq -r '.[].id')" = "$(ls home/containers/boxes)" ]; }
    await matches_store)sh");
}

}  // namespace
}  // namespace berth::test
