// What only VMs do. The suites for commands, terminals and files run on them too.

#include "world.h"

namespace berth::test {
namespace {

class Vm : public WorldWithBox {
 protected:
  void SetUp() override {
    WorldWithBox::SetUp();
    define(R"sh(status() { berth status "${1-box}" --json | jq -r .status; }
                has_status() { [ "$(status)" = "$1" ]; }
                clock_is_right() { before=$(date +%s); [ "$(X date +%s)" -ge $((before - 1)) ]; })sh");
  }
};

TEST_F(Vm, HasAKernelAnIdentityAndASizeOfItsOwn) {
  EXPECT_NE(out("X uname -r"), out("uname -r"));
  EXPECT_EQ(
      number(
          R"(for name in a b; do berth run -n $name -- sh -c 'hostname; cat /etc/machine-id; od -N8 -An /dev/urandom'; done | sort -u | wc -l)"),
      6);
  EXPECT_EQ(
      out("berth run -c 1 -m 256 -- sh -c 'nproc; [ $(grep -Po \"^MemTotal: *\\K\\d+\" /proc/meminfo) -lt 262144 ]'"),
      "1\n");
  run("clock_is_right");
  EXPECT_THAT(sh("berth new -i host"), fails(1, "another image"));
}

TEST_F(Vm, RunsInAQemuThatIsConfined) {
  EXPECT_THAT(out("cat /proc/$(agent_pid)/status"),
              AllOf(Not(HasSubstr("Uid:\t0")), HasSubstr("CapEff:\t0000000000000000"), HasSubstr("Seccomp:\t2")));
  EXPECT_EQ(out("ls /proc/$(agent_pid)/root/{etc,vm} | grep -v : | xargs; grep -c : /proc/$(agent_pid)/net/dev"),
            "ld.so.cache base disk ram\n1\n");
  EXPECT_THAT(out("grep NSpid /proc/$(agent_pid)/status"), EndsWith("\t1\n"));
}

TEST_F(Vm, ForksWithVimOpenOnUnsavedText) {
  run("new_session vim notes; tui_wait --input; tui_send --text iunsaved --until-text unsaved; berth fork box a b c; "
      "berth rm --force box");
  run(R"(for name in a b c; do berth tui send $name/t --yes-controller --timeout 10m --text " in $name" --key Escape --text :wq --enter --until-exit; done)");
  EXPECT_EQ(out("for name in a b c; do berth x $name -- cat notes /etc/hostname; done"),
            "unsaved in a\na\nunsaved in b\nb\nunsaved in c\nc\n");
  EXPECT_EQ(number("berth session list --json | jq '[.[].session_id] | unique | length'"), 4);
  EXPECT_THAT(out("berth session log a/t"), HasSubstr("notes"));
}

TEST_F(Vm, GivesAForkTheTranscriptsThatItsLogNoLongerHolds) {
  run(R"sh(berth new -n small -m 128
         berth x small --detach -- sh -c 'echo first; head -c 6M /dev/zero; echo; touch full; until [ -e go ]; do sleep 0.1; done; hostname'
         await berth x small -- ls full; berth fork small child
         for name in small child; do berth x $name -- touch go; done)sh");
  for (const std::string name : {"small", "child"}) {
    EXPECT_EQ(sh("id=$(berth session list --agent " + name + R"( --json | jq -r '.[0].session_id')
                  berth session wait $id; berth session log $id | tr -d '\0')"),
              (Result{.out = "first\n\n" + name + "\n"}));
  }
}

TEST_F(Vm, IsCommittedWithItsOwnersLinksAndHoles) {
  run(R"sh(mkdir -p tiny/bin; cp /bin/busybox tiny/bin; for name in sh cat chown chmod ln stat truncate; do ln -s busybox tiny/bin/$name; done
         berth image import tiny --id tiny; berth new -n v -i tiny -m 128 -d 1
         berth x v -- sh -c 'echo made >f; chown 5:6 f; chmod 4750 f; ln f g; truncate -s 3G hole; echo end >>hole; echo >$(printf "\377"); echo >/dev/shm/lost'
         berth image commit v kept; berth x v -- sh -c 'echo later >f'; berth stop v)sh");
  EXPECT_EQ(
      out(R"sh(berth run --runtime container -i kept -- sh -c 'cat g; stat -c %u:%g:%a:%h f; stat -c %s:%b hole; cat $(printf "\377"); [ ! -e /dev/shm/lost ]')sh"),
      "made\n5:6:4750:2\n3221225476:8\n\n");
  EXPECT_THAT(sh("berth image commit v other"), fails(3, "must be running"));
  run(R"sh(berth rm v; berth image rm tiny; has_one_disk() { [ $(ls home/vms/images | wc -l) = 1 ]; }; await has_one_disk)sh");
}

TEST_F(Vm, KeepsTheParentsClientFromAFork) {
  Job job = start("X sh -c 'echo ready; read -r line; echo $line'");
  job.out.read_until("ready\n");
  EXPECT_EQ(out("berth fork box a >&2; berth session list --agent a --json | jq -c '.[] | [.detached, "
                ".membership.controllers]'"),
            "[true,[]]\n");
  job.in.send("parent\n");
  EXPECT_EQ(job.finish(), (Result{.out = "parent\n"}));
}

TEST_F(Vm, KeepsEveryWriteAndCommandAcrossSuspends) {
  Job job = start("X sh -c 'cat; echo ended'");
  run("new_session cat");
  for (const std::string round : {"1", "2", "3"}) {
    job.in.send("before " + round + "\n");
    run("X sh -c 'echo " + round + " | tee -a on-disk >>/dev/shm/in-memory'; berth suspend box; has_status suspended");
    job.in.send("during " + round + "\n");
    run("berth down; berth restore box; clock_is_right; tui_send --text round" + round + " --enter --until-input");
  }
  EXPECT_EQ(job.finish(), (Result{.out = "before 1\nduring 1\nbefore 2\nduring 2\nbefore 3\nduring 3\nended\n"}));
  EXPECT_EQ(out("X cat on-disk /dev/shm/in-memory | xargs"), "1 2 3 1 2 3\n");
  EXPECT_EQ(number("berth tui search box/t round | wc -l"), 6);
  EXPECT_THAT(sh("berth restore box"), fails(3, "not suspended"));
}

TEST_F(Vm, BootsItsDiskIfTheSavedMemoryCannotBeLoaded) {
  run("X sh -c 'echo kept >f'; berth suspend box; truncate -s 1000 home/vms/machines/*/state");
  EXPECT_THAT(sh("berth restore box"), fails(0, "so it has booted"));
  EXPECT_EQ(out("X touch /dev/shm/lost; berth suspend box; berth start --boot; X sh -c 'cat f; ls /dev/shm'"),
            "kept\n");
}

TEST_F(Vm, KeepsItsMemoryHoweverImpatientARestoreIs) {
  EXPECT_EQ(out("X touch /dev/shm/kept; berth suspend box; api POST '/vms/box/restore?timeout=1ms' >&2; X ls /dev/shm"),
            "kept\n");
}

TEST_F(Vm, CanBeRemovedWhileItsStartIsStuck) {
  Job fork = start(
      "as_root python3 -c 'import fcntl, os; fcntl.ioctl(os.open(\"/\", 0), 0xC0045877, 0)'; berth fork box child");
  run("await is_listed child; berth rm --force child");
  EXPECT_EQ(fork.finish().status, 1);
}

TEST_F(Vm, LetsGoOfItsDiskWhenACommitIsInterrupted) {
  Job commit = start(
      R"(berth up; exec curl -sSN --unix-socket home/berth.sock 'http://berth/images/commit?stream=1' -d '{"name": "x", "sandbox": "box"}')");
  run(R"sh(is_copying() { [ -n "$(find home/containers/trees -type f -print -quit)" ]; }; await is_copying)sh");
  commit.signal(SIGKILL);
  EXPECT_THAT(out("X touch f; berth stop; berth image ls"), Not(HasSubstr("committed")));
}

TEST_F(Vm, FlushesItsDiskWhenItStopsAndCanThenBeCloned) {
  run(R"(X sh -c 'echo kept >f'; berth stop box; api POST /vms/box/clone -d '{"name": "copy"}'; berth start box; berth start copy)");
  EXPECT_EQ(out("X cat f; berth x copy -- cat f /etc/hostname"), "kept\nkept\ncopy\n");
}

TEST_F(Vm, KeepsItsSavedMemoryIfARestoreFailsForAnotherCause) {
  run("X sh -c 'echo here >/dev/shm/f'; berth suspend box; cd home/vms/machines/*; mv base away");
  EXPECT_THAT(sh("berth restore box"), fails(1, "could not be restored"));
  EXPECT_EQ(out("(cd home/vms/machines/*; mv away base); berth restore box; X cat /dev/shm/f; sed -i /level=error/d "
                "home/berthd.log"),
            "here\n");
}

TEST_F(Vm, TakesItsOwnCommandLineAsInput) { run("X cat /proc/cmdline >line; X cat <line | cmp - line"); }

TEST_F(Vm, SaysThatItsKernelPanicked) {
  EXPECT_THAT(sh("as_root sh -c 'echo c >/proc/sysrq-trigger'"), fails(125, "Kernel panic"));
  EXPECT_THAT(out("berth status; berth logs"), ContainsRegex("error +Kernel panic.*sysrq"));
  EXPECT_THAT(out("berth start box; berth status"), Not(HasSubstr("panic")));
}

TEST_F(Vm, CanBeRemovedWhenItHangs) { EXPECT_EQ(out("kill -STOP $(agent_pid); berth rm --force box; names"), ""); }

TEST_F(Vm, SaysThatItHangsUntilItAnswersAgain) {
  run("new_session cat; kill -STOP $(agent_pid)");
  EXPECT_THAT(sh("await has_status error; X true"), fails(125, "box does not answer: its guest hangs"));
  EXPECT_THAT(sh("berth rm box"), fails(3, "--force"));
  run("kill -CONT $(agent_pid); await has_status running; tui_send --text again --enter --until-input");
  EXPECT_EQ(out("berth rm --force box; berth tui search box/t again | wc -l"), "2\n");
}

TEST_F(Vm, StandsStillWhileTheHostsDiskIsFull) {
  run("berth rm box; berth down; mkdir small; mount -t tmpfs -o size=64m tmpfs small; berth new -n box; berth stop "
      "box");
  run(R"(disk=$(echo home/vms/machines/*/disk); cp $disk small; mount --bind small/disk $disk; berth start box
         cat /dev/zero >small/filler || [ $(stat -c %s small/filler) -lt 70000000 ])");
  Job job = start("X sh -c 'head -c 8M /dev/urandom >f; sync; wc -c <f'");
  EXPECT_THAT(out("await has_status error; berth status"), HasSubstr("until the host's disk has room"));
  run("rm small/filler");
  EXPECT_EQ(job.finish().out, "8388608\n");
  run("berth stop box; umount home/vms/machines/*/disk small");
}

TEST_F(Vm, OutlivesADaemonThatIsKilledInAForkOrASuspend) {
  run("X sh -c 'echo here >/dev/shm/f'");
  for (const std::string verb : {"fork box child", "suspend box"}) {
    run("pid=$(daemon_pid); berth " + verb +
        R"( & is_saving() { ls home/vms/machines/*/saved/ram || not kill -0 $!; }; await is_saving
        kill_and_wait $pid; wait || true; if has_status suspended; then berth restore box; fi)");
    EXPECT_EQ(out("X cat /dev/shm/f"), "here\n") << verb;
  }
}

TEST_F(Vm, StaysPausedAcrossARestartOfTheDaemon) {
  run("berth pause box; kill_daemon; has_status paused; berth fork box a; berth fork box b; has_status paused; berth "
      "resume box; "
      "clock_is_right");
}

}  // namespace
}  // namespace berth::test
