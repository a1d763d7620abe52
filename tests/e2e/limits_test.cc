// A command that takes too much hurts only its own sandbox.

#include "world.h"

namespace berth::test {
namespace {

class Limits : public World {
 protected:
  // Stops by itself at `most`, so it is safe even where no limit holds.
  [[nodiscard]] std::int64_t processes_that_fit(int most) const {
    return number(fmt::format(R"(X cc -x c -o fill - <<<'#include <stdio.h>
      #include <unistd.h>
      int main() {{ int made = 0, pid, ends[2]; if (pipe(ends)) return 1;
        while (made < {} && (pid = fork()) >= 0) {{ if (!pid) {{ close(ends[1]); _exit(read(ends[0], &pid, 1)); }} ++made; }}
        printf("%d", made); }}'; X ./fill)",
                              most));
  }
};

TEST_F(Limits, ContainAForkBomb) {
  if (!has_cgroups()) GTEST_SKIP() << without_cgroups;
  run("berth new -n box --pids 64 -m 256; berth new -n other");
  ASSERT_LT(processes_that_fit(200), 64);

  run(R"(is_calm() { berth stats box --json | jq -e '.processes < 10'; }; await is_calm
         berth x box --detach -- python3 -c 'import os
while True:
  try: os.fork()
  except OSError: pass' >id
         is_full() { berth stats box --json | jq -e '.processes >= 63'; }; await is_full)");
  EXPECT_EQ(out("berth x other -- echo unharmed"), "unharmed\n");
  run("berth agent health box; berth session kill $(cat id)");
  EXPECT_EQ(out("X ps -eo comm="), ".berth-agent\nps\n");
}

TEST_F(Limits, KillAMemoryHogAndNotItsAgent) {
  if (!has_cgroups()) GTEST_SKIP() << without_cgroups;
  run("berth new -n box -m 64; berth x --detach -- sleep 1000");
  const auto agent = number("agent_pid");
  EXPECT_THAT(sh("X python3 -c 'b\"x\" * 200_000_000'"), fails(137, "out of memory"));
  run("runs_in_box 'sleep 1000'");
  EXPECT_THAT(sh("X sh -c 'head -c 100M /dev/zero >/dev/shm/hog'"), fails(1, "No space left"));
  EXPECT_EQ(number("agent_pid"), agent);
  EXPECT_EQ(number("berth stats --json | jq .mem_total_bytes"), 64 << 20);
}

TEST_F(Limits, CanBeReadInsideAndNotChanged) {
  if (!has_cgroups()) GTEST_SKIP() << without_cgroups;
  define("file=/sys/fs/cgroup/memory/memory.limit_in_bytes; test -e $file || file=/sys/fs/cgroup/memory.max");
  EXPECT_EQ(number("berth new -n box -m 64 >/dev/null; X cat $file"), 64 << 20);
  EXPECT_THAT(sh("echo 1G | as_root tee $file"), fails(1, "Read-only"));
}

TEST_F(Limits, CapTheCpus) {
  if (!has_cgroups()) GTEST_SKIP() << without_cgroups;
  run("berth new -n box --cpus 1");
  EXPECT_THAT(
      out(R"sh(cgroup=$(find /sys/fs/cgroup -name "berth-$(berth status --json | jq -r .id)" 2>/dev/null || true)
                       for folder in $cgroup; do
                         grep -qx $(agent_pid) $folder/cgroup.procs
                         cat $folder/cpu.max $folder/cpu.cfs_quota_us 2>/dev/null || true
                       done)sh"),
      MatchesRegex("100000( 100000)?\n"));
}

TEST_F(Limits, FallBackToRlimitsWithoutCgroups) {
  if (has_cgroups()) GTEST_SKIP() << "this user has cgroups";
  run("berth new -n box");
  EXPECT_THAT(out("berth doctor"), ContainsRegex("warning +cgroups +not delegated.*rlimit"));
  // Never touched, so it is harmless if it is granted.
  EXPECT_THAT(sh("X python3 -c 'import mmap; mmap.mmap(-1, 5 << 30, mmap.MAP_PRIVATE)'"), fails(1, "Cannot allocate"));
  run("X sh -c 'ulimit -d unlimited'");
  EXPECT_LT(processes_that_fit(4200), 4096);
  run("berth agent health");
}

TEST_F(Limits, ThatCannotBeEnforcedAreErrors) {
  EXPECT_THAT(sh("berth new -d 8"), fails(1, "disk cannot be limited"));
  EXPECT_THAT(sh("berth new -m 1"), fails(1, "MiB of memory, not 1"));
  if (!has_cgroups()) {
    for (const std::string flag : {"-m 512", "-c 1", "--pids 100"}) {
      EXPECT_THAT(sh("berth new " + flag), fails(1, "cannot be enforced without a cgroup"));
    }
  }
  EXPECT_EQ(out("names"), "");
}

}  // namespace
}  // namespace berth::test
