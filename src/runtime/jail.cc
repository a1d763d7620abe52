#include "runtime/jail.h"

#include <fcntl.h>
#include <grp.h>
#include <linux/capability.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include <array>
#include <filesystem>

#include "base/error.h"
#include "base/fd.h"
#include "base/file.h"

namespace berth {
namespace {

namespace fs = std::filesystem;

template <class Result>
void checked(Result result) {
  check(result, "cannot confine a helper");
}

void show(const std::string& path, bool writable) {
  const std::string there = path.starts_with('/') ? "/tmp" + path : "/tmp/vm/" + path;
  if (std::error_code hidden; !fs::exists(path, hidden)) return;
  if (fs::is_symlink(path)) return fs::copy_symlink(path, there);
  fs::create_directories(fs::is_directory(path) ? fs::path(there) : fs::path(there).parent_path());
  if (!fs::is_directory(path)) write_file(there, "");
  check(::mount(path.c_str(), there.c_str(), nullptr, MS_BIND | MS_REC, nullptr), "cannot show {} to a helper", path);
  mount_attr read_only{.attr_set = MOUNT_ATTR_RDONLY | MOUNT_ATTR_NOSUID};
  if (!writable) checked(::mount_setattr(AT_FDCWD, there.c_str(), AT_RECURSIVE, &read_only, sizeof read_only));
}

Fd copy_current_folder(Jail::Access access) {
  if (access == Jail::Access::none) return {};
  Fd copy(check(::open_tree(AT_FDCWD, ".", OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_RECURSIVE), "cannot read it"));
  mount_attr limits{.attr_set = MOUNT_ATTR_NOSUID | MOUNT_ATTR_NODEV};
  if (access == Jail::Access::read) limits.attr_set |= MOUNT_ATTR_RDONLY;
  checked(::mount_setattr(copy.get(), "", AT_EMPTY_PATH | AT_RECURSIVE, &limits, sizeof limits));
  return copy;
}

void show_copy(int copy) {
  const std::string there = std::string("/tmp") + Jail::place_of_current_folder;
  make_folder(there, 0755);
  checked(::move_mount(copy, "", AT_FDCWD, there.c_str(), MOVE_MOUNT_F_EMPTY_PATH));
}

void go_on_as_child_with_proc() {
  if (check(::fork(), "cannot confine a helper") > 0) ::_exit(0);
  make_folder("/tmp/proc", 0755);
  checked(::mount("proc", "/tmp/proc", "proc", MS_NOSUID | MS_NODEV | MS_NOEXEC, "subset=pid"));
}

void give_up_rights(const Jail& jail, bool is_root) {
  if (is_root) {
    const gid_t group = jail.group.value_or(jail.user);
    checked(::chown(".", jail.user, group));
    checked(::setgroups(jail.groups.size(), jail.groups.data()));
    checked(::setresgid(group, group, group));
    checked(::setresuid(jail.user, jail.user, jail.user));
  }
  __user_cap_header_struct header{.version = _LINUX_CAPABILITY_VERSION_3};
  std::array<__user_cap_data_struct, 2> none{};
  checked(::syscall(SYS_capset, &header, none.data()));
  checked(::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
}

}  // namespace

void enter_jail(const Jail& jail) {
  const uid_t uid = ::geteuid();
  const gid_t gid = ::getegid();
  constexpr int always = CLONE_NEWNS | CLONE_NEWIPC | CLONE_NEWUTS | CLONE_NEWPID;
  checked(::unshare(always | (jail.keeps_network ? 0 : CLONE_NEWNET) | (uid == 0 ? 0 : CLONE_NEWUSER)));
  if (uid != 0) {
    std::ignore = write_control_file("/proc/self/setgroups", "deny");
    std::ignore = write_control_file("/proc/self/uid_map", fmt::format("{0} {0} 1", uid));
    std::ignore = write_control_file("/proc/self/gid_map", fmt::format("{0} {0} 1", gid));
  }
  ::umask(022);
  checked(::mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr));
  const Fd folder = copy_current_folder(jail.current_folder);  // Now, since it may be /tmp.
  checked(::mount("jail", "/tmp", "tmpfs", MS_NOSUID, "mode=755,size=1m"));
  make_folder("/tmp/vm", 0755);
  if (folder) {
    show_copy(folder.get());
  } else {
    for (const char* path : {"/usr", "/lib", "/lib64", "/etc/ld.so.cache"}) show(path, false);
    for (const char* path : {"/dev/null", "/dev/urandom"}) show(path, true);
  }
  if (jail.has_proc) go_on_as_child_with_proc();
  for (const std::string& path : jail.read_only) show(path, false);
  for (const std::string& path : jail.writable) show(path, true);
  checked(::chdir("/tmp"));
  checked(::syscall(SYS_pivot_root, ".", "."));
  checked(::umount2(".", MNT_DETACH));
  checked(::chdir("/vm"));
  give_up_rights(jail, uid == 0);
}

}  // namespace berth
