// A script that a new sandbox runs once, and waiting for it.

#include "world.h"

namespace berth::test {
namespace {

using UserData = World;

TEST_F(UserData, RunsOnceAsRootAndIsWaitedFor) {
  run(R"(printf '\357\273\277\r\n#!/usr/bin/env bash\r\n[[ $EUID ]] && echo $EUID $A >>/ran\r\necho said\r\n' >script
         berth new -n box -e A=1 --userdata-file script)");
  EXPECT_EQ(out("X cat /ran; berth agent health --json | jq .userdata_ran"), "0 1\ntrue\n");
  EXPECT_EQ(out("berth stop; berth start; X cat /ran; berth session log box/userdata"), "0 1\nsaid\n");
  EXPECT_EQ(out("berth run --userdata-file script -- cat /ran"), "0\n");
}

TEST_F(UserData, ThatFailsLeavesOnlyItsOutput) {
  EXPECT_THAT(sh("echo 'echo why >&2; exit 7' >script; berth new -n box --userdata-file script"),
              fails(1, "the user data ended with status 7; for its output, run: berth session log "));
  EXPECT_EQ(out("names; berth session log box/userdata"), "why\n");
  EXPECT_THAT(sh("berth new --userdata-file <(echo '#!/no/such')"), fails(1, "no such program: /no/such"));
  EXPECT_THAT(sh("berth new --userdata-file <(echo '#cloud-config')"), fails(2, "#cloud-config is not supported"));
  EXPECT_THAT(sh("berth new --userdata-file <(iconv -t utf-16 script)"), fails(2, "UTF-8"));
}

TEST_F(UserData, ReportsItsBootstrapThroughTheReadinessFiles) {
  run(R"(echo 'cd /var/lib/berth/readiness; echo installing >message; echo running >state; until [ -e /work/go ]; do sleep 0.01; done
               echo READY >state; sleep 1000' >script; berth up)");
  Job job = start(R"(jq -Rs '{name: "box", userdata: .}' script | api POST '/vms?wait=bootstrap&stream=1' -N -d @-)");
  job.out.read_until(R"({"phase":"bootstrap","message":"installing"})");
  run("X touch go");
  EXPECT_THAT(job.finish().out, HasSubstr(R"("phase":"ready")"));

  EXPECT_THAT(
      sh(R"(berth new --wait bootstrap --userdata-file <(echo 'cd /var/lib/berth/readiness; echo no disk >error; echo failed >state'))"),
      fails(1, "bootstrap failed: no disk"));
  EXPECT_THAT(sh("berth new --wait bootstrap --wait-timeout 3s"), fails(5, "too long"));
  EXPECT_EQ(out("names"), "box\n");
}

TEST_F(UserData, LeavesASandboxThatSomebodyStopsMeanwhile) {
  Job job = start("echo sleep 1000 >script; exec berth new -n box --userdata-file script");
  run("await runs_in_box 'sleep 1000'; berth stop");
  EXPECT_THAT(job.finish(), fails(3, "stopped"));
  EXPECT_EQ(out("names"), "box\n");
}

TEST_F(UserData, TakesItsSandboxAlongIfTheCallerLeaves) {
  Job job = start("echo sleep 1000 >script; exec berth new -n box --userdata-file script");
  run("await runs_in_box 'sleep 1000'");
  job.signal(SIGKILL);
  run("await not is_listed box");
}

}  // namespace
}  // namespace berth::test
