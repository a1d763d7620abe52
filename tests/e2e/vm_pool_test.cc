// VMs that are started ahead of need.

#include "world.h"

namespace berth::test {
namespace {

class VmPool : public World {
 protected:
  void SetUp() override {
    World::SetUp();
    configure("pools:\n  - image: debian\n    size: 2");
    define(R"sh(spares() { jq .pid home/vms/machines/*/process.json; }
                ready() { berth pool status --json | jq .ready; }
                is_full() { [ $(ready) = 2 ]; })sh");
    run("await is_full; spares >spares");
  }
};

TEST_F(VmPool, HandsOutARunningVmThatIsTheCallersOwn) {
  EXPECT_EQ(out("names; berth new -n box -e A=1 >&2; agent_pid | grep -cxFf spares; X sh -c 'echo $A; hostname; cat "
                "/etc/hostname'"),
            "1\n1\nbox\nbox\n");
  EXPECT_EQ(out("X sh -c 'echo kept >f'; await is_full; kill_daemon; berth stop; berth start; X cat f"), "kept\n");
  EXPECT_EQ(out("await is_full; berth run -n job -- hostname; names"), "job\nbox\n");
}

TEST_F(VmPool, ServesItsRoutes) {
  run(R"(api POST /pool/claim -d '{"name": "a"}'; api POST /vms -d '{"name": "b", "from_pool": true}')");
  EXPECT_EQ(out("berth ls --json | jq '.[].pid' | grep -cxFf spares"), "2\n");
  EXPECT_EQ(
      out("api POST /pool/fill | jq -c '[.enabled, .desired, .ready]'; api POST /pool/drain; ready; spares | wc -l"),
      "[true,2,2]\n{\"drained\":2}\n0\n2\n");
  EXPECT_THAT(sh("berth rm a b; berth image rm debian"), fails(3, "in use by a pool"));
}

TEST_F(VmPool, LeavesOtherSizesToTheirTemplates) {
  EXPECT_EQ(out("berth new -n box -m 128 >&2; agent_pid | grep -xFf spares || ready"), "2\n");
}

TEST_F(VmPool, ReplacesSparesThatDiedOrLostTheirDaemon) {
  run(R"sh(pid=$(head -1 spares); kill_and_wait $pid; is_replaced() { is_full && not grep -qx $pid <(spares); }; await is_replaced
           spares >spares; kill_daemon; await is_full; for pid in $(cat spares); do has_ended $pid; done)sh");
  EXPECT_EQ(out("spares | wc -l"), "2\n");
}

}  // namespace
}  // namespace berth::test
