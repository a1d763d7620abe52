#include "agent/file_helper.h"

#include <fcntl.h>
#include <grp.h>
#include <linux/capability.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "agent/account.h"
#include "agent/spawn.h"
#include "async/signals.h"
#include "transfer/server.h"

namespace berth {
namespace {

// With CAP_CHOWN, a file that is replaced can keep its owner. CAP_DAC_OVERRIDE is only for `make_top_folder`.
long use_rights(std::uint32_t further) {
  __user_cap_header_struct header{.version = _LINUX_CAPABILITY_VERSION_3};
  std::array<__user_cap_data_struct, 2> rights{
      {{.effective = (1U << CAP_CHOWN) | further, .permitted = (1U << CAP_CHOWN) | (1U << CAP_DAC_OVERRIDE)}}};
  return ::syscall(SYS_capset, &header, rights.data());
}

// Only root can have laid a symlink on such a path.
void make_top_folder(const std::string& path) {
  if (::geteuid() == 0 || !path.starts_with('/') || use_rights(1U << CAP_DAC_OVERRIDE) < 0) return;
  ::mkdir(path.c_str(), 0755);
  check(use_rights(0), "cannot give up root's rights");
}

void act_as(const Account& account, const std::string& user) {
  if (account.uid == ::geteuid() && account.gid == ::getegid()) return;
  ::prctl(PR_SET_KEEPCAPS, 1);
  if (::setgroups(account.groups.size(), account.groups.data()) < 0 ||
      ::setresgid(account.gid, account.gid, account.gid) < 0 ||
      ::setresuid(account.uid, account.uid, account.uid) < 0) {
    fail(Fault::forbidden, "cannot act as the user {}: {}", user, describe_errno(errno));
  }
  if (account.uid != 0) check(use_rights(0), "cannot give up root's rights");
}

}  // namespace

void start_file_helper(int socket, const std::string& user, const LaunchSettings& settings) {
  if (user.find('\0') != std::string::npos) fail(Fault::invalid, "the user holds a NUL byte");
  const Fd nothing = open_file("/dev/null", O_RDWR);
  const SpawnPlan plan{
      .programs = {"/proc/self/exe"},
      .folders = {"/"},
      .argv = {"berth-agent", std::string(file_helper_word), user, settings.guest.user, settings.guest.cwd},
      .stdio = {socket, nothing.get(), STDERR_FILENO},
      .shield_agent = settings.is_init};
  std::atomic<pid_t> pid;
  if (const auto failure = spawn(plan, pid)) {
    fail(Fault::unavailable, "cannot start a process for file work: {}",
         failure->cause == EAGAIN ? "the limit on processes is reached" : describe_errno(failure->cause));
  }
}

int run_file_helper(const std::string& user, const std::string& default_user, const std::string& folder) {
  ::prctl(PR_SET_DUMPABLE, 0);
  ::prctl(PR_SET_NAME, "berth-files");
  ::umask(022);
  block_broken_pipe_signal();
  serve_files(Fd(STDIN_FILENO), [&] {
    const Account usual = find_account(default_user);
    const Account account = user.empty() ? usual : find_account(user);
    act_as(account, user);
    // Relative paths start where commands do.
    if (::chdir(folder.c_str()) < 0) std::ignore = ::chdir(account.home.c_str());
    return FileUsers{account.home, {usual.uid, usual.gid}, usual.home, make_top_folder};
  });
  return 0;
}

}  // namespace berth
