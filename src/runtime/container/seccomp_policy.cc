#include "runtime/container/seccomp_policy.h"

#include <sched.h>
#include <seccomp.h>
#include <sys/mman.h>
#include <sys/personality.h>
#include <sys/socket.h>

#include <memory>

#include "base/error.h"
#include "base/fd.h"
#include "base/text.h"

namespace berth {
namespace {

constexpr std::string_view file_calls =
    "access chdir chmod chown chroot close close_range copy_file_range creat dup dup2 dup3 faccessat faccessat2 "
    "fadvise64 fallocate fchdir fchmod fchmodat fchmodat2 fchown fchownat fcntl fdatasync fgetxattr flistxattr flock "
    "fremovexattr fsetxattr fstat fstatfs fsync ftruncate futimesat getcwd getdents getdents64 getxattr ioctl lchown "
    "lgetxattr link linkat listxattr llistxattr lremovexattr lseek lsetxattr lstat mkdir mkdirat mknod mknodat "
    "name_to_handle_at newfstatat open openat openat2 pipe pipe2 pread64 preadv preadv2 pwrite64 pwritev pwritev2 read "
    "readahead readlink readlinkat readv removexattr rename renameat renameat2 rmdir sendfile setxattr splice stat "
    "statfs statx symlink symlinkat sync sync_file_range syncfs tee truncate umask unlink unlinkat utime utimensat "
    "utimes vmsplice write writev";

constexpr std::string_view waiting_calls =
    "alarm clock_getres clock_gettime clock_nanosleep epoll_create epoll_create1 epoll_ctl epoll_pwait epoll_pwait2 "
    "epoll_wait eventfd eventfd2 futex futex_waitv getitimer gettimeofday inotify_add_watch inotify_init inotify_init1 "
    "inotify_rm_watch io_cancel io_destroy io_getevents io_pgetevents io_setup io_submit nanosleep pause poll ppoll "
    "pselect6 restart_syscall select setitimer time timer_create timer_delete timer_getoverrun timer_gettime "
    "timer_settime timerfd_create timerfd_gettime timerfd_settime times";

constexpr std::string_view memory_calls =
    "brk get_mempolicy madvise membarrier memfd_create mincore mlock mlock2 mlockall mmap mprotect mremap msync "
    "munlock "
    "munlockall munmap pkey_alloc pkey_free pkey_mprotect remap_file_pages";

constexpr std::string_view process_calls =
    "arch_prctl capget capset execve execveat exit exit_group fork get_robust_list getcpu getegid geteuid getgid "
    "getgroups getpgid getpgrp getpid getppid getpriority getrandom getresgid getresuid getrlimit getrusage getsid "
    "gettid getuid ioprio_get ioprio_set kill landlock_add_rule landlock_create_ruleset landlock_restrict_self "
    "pidfd_open pidfd_send_signal prctl prlimit64 process_vm_readv process_vm_writev ptrace rseq rt_sigaction "
    "rt_sigpending rt_sigprocmask rt_sigqueueinfo rt_sigreturn rt_sigsuspend rt_sigtimedwait rt_tgsigqueueinfo "
    "sched_get_priority_max sched_get_priority_min sched_getaffinity sched_getattr sched_getparam sched_getscheduler "
    "sched_rr_get_interval sched_setaffinity sched_setattr sched_setparam sched_setscheduler sched_yield seccomp "
    "set_robust_list set_tid_address setfsgid setfsuid setgid setgroups setpgid setpriority setregid setresgid "
    "setresuid setreuid setrlimit setsid setuid sigaltstack signalfd signalfd4 sysinfo tgkill tkill uname vfork wait4 "
    "waitid";

constexpr std::string_view messaging_calls =
    "accept accept4 bind connect getpeername getsockname getsockopt listen mq_getsetattr mq_notify mq_open "
    "mq_timedreceive mq_timedsend mq_unlink msgctl msgget msgrcv msgsnd recvfrom recvmmsg recvmsg semctl semget semop "
    "semtimedop sendmmsg sendmsg sendto setsockopt shmat shmctl shmdt shmget shutdown";

// Refused in words that say so. Those with an older stand-in, such as clone3 and io_uring, are left to ENOSYS.
constexpr std::string_view forbidden_calls =
    "add_key bpf clock_settime delete_module finit_module init_module kexec_load keyctl mount open_by_handle_at "
    "perf_event_open pivot_root reboot request_key setdomainname sethostname setns settimeofday swapoff swapon syslog "
    "umount2 unshare userfaultfd";

// The kernel reads these arguments as 32 bits, so the rest must not sway a rule.
constexpr std::uint64_t low_word = 0xffffffff;

}  // namespace

std::vector<SeccompRule> seccomp_rules() {
  std::vector<SeccompRule> rules{{split(forbidden_calls, ' '), EPERM}};
  for (const auto calls : {file_calls, waiting_calls, memory_calls, process_calls, messaging_calls}) {
    rules.push_back({split(calls, ' ')});
  }

  // A vsock is not confined by a network namespace, and the rarer families are much code that few have looked at.
  for (const std::uint64_t family : {AF_UNIX, AF_INET, AF_INET6, AF_NETLINK}) {
    rules.push_back({{"socket", "socketpair"}, 0, {{low_word, family}}});
  }
  rules.push_back({{"socket"}, EPERM, {{low_word, AF_VSOCK}}});

  constexpr std::uint64_t new_namespaces =
      CLONE_NEWCGROUP | CLONE_NEWIPC | CLONE_NEWNET | CLONE_NEWNS | CLONE_NEWPID | CLONE_NEWUSER | CLONE_NEWUTS;
  rules.push_back({{"clone"}, 0, {{new_namespaces, 0}}});

  // Asking what it is, and what debuggers and sanitizers set.
  for (const std::uint64_t persona : {low_word, std::uint64_t{PER_LINUX}, std::uint64_t{ADDR_NO_RANDOMIZE}}) {
    rules.push_back({{"personality"}, 0, {{low_word, persona}}});
  }
  return rules;
}

std::string compile_seccomp_rules() {
  const std::unique_ptr<void, void (*)(void*)> filter(::seccomp_init(SCMP_ACT_ERRNO(ENOSYS)), ::seccomp_release);
  const auto require = [](int result) {
    if (result < 0) fail(Fault::failed, "cannot compile the seccomp filter: {}", describe_errno(-result));
  };
  constexpr std::uint32_t binary_tree = 2;
  require(::seccomp_attr_set(filter.get(), SCMP_FLTATR_CTL_OPTIMIZE, binary_tree));
  require(::seccomp_attr_set(filter.get(), SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_KILL_PROCESS));
  for (const SeccompRule& rule : seccomp_rules()) {
    const auto [mask, value] = rule.when.value_or(SeccompRule::Condition{});
    const scmp_arg_cmp condition{0, SCMP_CMP_MASKED_EQ, mask, value};
    const std::uint32_t action = rule.error == 0 ? SCMP_ACT_ALLOW : SCMP_ACT_ERRNO(rule.error);
    for (const std::string_view call : rule.calls) {
      const int number = ::seccomp_syscall_resolve_name(std::string(call).c_str());
      if (number >= 0) require(::seccomp_rule_add_array(filter.get(), action, number, rule.when ? 1 : 0, &condition));
    }
  }
  const Fd program(check(::memfd_create("seccomp", MFD_CLOEXEC), "cannot compile the seccomp filter"));
  require(::seccomp_export_bpf(filter.get(), program.get()));
  ::lseek(program.get(), 0, SEEK_SET);
  return read_up_to(program.get(), size_t{1} << 20);
}

}  // namespace berth
