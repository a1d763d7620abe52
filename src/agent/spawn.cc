#include "agent/spawn.h"

#include <fcntl.h>
#include <linux/capability.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <tuple>

#include "base/process.h"

namespace berth {
namespace {

using Step = SpawnFailure::Step;

// The child borrows our memory until its exec, so all that it calls is a bare system call: no allocation, no lock,
// and not the C library's setuid, which would signal our threads.
struct Launch {
  const SpawnPlan& plan;
  std::vector<char*> argv;
  std::vector<char*> environment;
  std::optional<SpawnFailure> failure;
};

bool give_way() {
  constexpr std::string_view killed_first = "500";
  constexpr int niceness = 10;
  const int score = ::open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);
  if (score >= 0) std::ignore = ::write(score, killed_first.data(), killed_first.size());
  ::setpriority(PRIO_PROCESS, 0, niceness);
  return ::prctl(PR_CAPBSET_DROP, CAP_SYS_PTRACE) == 0 || errno == EPERM;
}

bool prepare(const SpawnPlan& plan) {
  ::setsid();
  for (int target = 0; target < 3; ++target) {
    if (::dup2(plan.stdio.at(target), target) < 0) return false;
  }
  if (plan.terminal && ::ioctl(STDIN_FILENO, TIOCSCTTY, 0) < 0) return false;
  if (plan.shield_agent && !give_way()) return false;
  // A limit can only fail to be set where a lower one holds already.
  for (const auto& [resource, limit] : plan.limits) ::syscall(SYS_prlimit64, 0, resource, &limit, nullptr);
  return true;
}

bool become(const Account& account) {
  // A user namespace with a single id forbids setgroups. There is no other user to become there.
  const bool same = account.uid == ::geteuid() && account.gid == ::getegid();
  if (::syscall(SYS_setgroups, account.groups.size(), account.groups.data()) < 0 && !same) return false;
  return same || (::syscall(SYS_setresgid, account.gid, account.gid, account.gid) == 0 &&
                  ::syscall(SYS_setresuid, account.uid, account.uid, account.uid) == 0);
}

bool enter_folder(const SpawnPlan& plan) {
  return std::ranges::any_of(plan.folders, [](const std::string& folder) { return ::chdir(folder.c_str()) == 0; });
}

void exec(const Launch& launch) {
  sigset_t none;
  ::sigemptyset(&none);
  ::sigprocmask(SIG_SETMASK, &none, nullptr);
  int cause = ENOENT;
  for (const std::string& program : launch.plan.programs) {
    ::execve(program.c_str(), launch.argv.data(), launch.environment.data());
    if (errno != ENOENT && errno != ENOTDIR) cause = errno;
    if (cause != ENOENT && cause != EACCES) break;
  }
  errno = cause;
}

Step run_until_failure(const Launch& launch) {
  if (!prepare(launch.plan)) return Step::prepare;
  if (launch.plan.become && !become(*launch.plan.become)) return Step::user;
  if (!enter_folder(launch.plan)) return Step::folder;
  exec(launch);
  return Step::exec;
}

int run_child(void* argument) {
  auto& launch = *static_cast<Launch*>(argument);
  const Step step = run_until_failure(launch);
  launch.failure = {step, errno};
  return 127;
}

}  // namespace

std::optional<SpawnFailure> spawn(const SpawnPlan& plan, std::atomic<pid_t>& pid) {
  Launch launch{plan, c_strings(plan.argv), c_strings(plan.environment)};
  alignas(16) std::array<char, size_t{64} << 10> stack;
  constexpr int flags = CLONE_VM | CLONE_VFORK | CLONE_PARENT_SETTID | SIGCHLD;
  if (::clone(run_child, stack.data() + stack.size(), flags, &launch, &pid) < 0) return SpawnFailure{Step::fork, errno};
  return launch.failure;
}

}  // namespace berth
