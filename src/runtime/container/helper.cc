#include "runtime/container/helper.h"

#include <fcntl.h>
#include <grp.h>
#include <linux/sched.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <tuple>

#include <filesystem>

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "base/units.h"
#include "image/host_image.h"
#include "image/layer.h"
#include "protocol/json.h"
#include "runtime/container/oci.h"
#include "runtime/descriptor_passing.h"
#include "share/mounting.h"

namespace berth {
namespace {

void hold() {
  // AppArmor lets the first succeed, and then withholds the rights that the second needs.
  check(::unshare(CLONE_NEWUSER), "unshare");
  check(::unshare(CLONE_NEWNS), "unshare");
  std::ignore = write_all(STDOUT_FILENO, helper_holds);
  ::shutdown(STDOUT_FILENO, SHUT_WR);
  read_up_to(STDIN_FILENO, 1);
}

void enter_staging_namespace() { check(::setns(STDIN_FILENO, CLONE_NEWUSER), "cannot enter the user namespace"); }

void become_guest_root() {
  // Forbidden only where the guest is the calling user anyway.
  if (::setgroups(0, nullptr) < 0 && errno != EPERM) check(-1, "cannot drop groups");
  check(::setresgid(0, 0, 0), "cannot become the guest's root");
  check(::setresuid(0, 0, 0), "cannot become the guest's root");
  check(::dup2(open_file("/dev/null", O_RDWR).get(), STDIN_FILENO), "cannot close the user namespace");
  ::umask(022);
}

// The next daemon frees what this one left half made, and nothing may still be writing there.
void begin_work_on_store() {
  const pid_t daemon = ::getppid();
  enter_staging_namespace();
  become_guest_root();
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (::getppid() != daemon) ::_exit(1);
}

[[noreturn]] void exec(const std::vector<std::string>& argv) {
  check(::execvp(argv.front().c_str(), c_strings(argv).data()), "cannot run {}", argv.front());
  std::abort();
}

void build_layer(const std::string& layer, bool second_user) {
  constexpr int agent_descriptor = 3;
  host_image::build(layer, second_user);
  write_file(layer + "/berth-agent", read_up_to(agent_descriptor, gib), 0755);
}

// Moving a process waits for the whole machine to pass a grace period, some 10 ms. Being born into a cgroup does not,
// nor does a v1 thread that moves itself.
void join_cgroups(const LaunchPlan& plan) {
  const auto join = [](const std::string& file) {
    if (const int cause = write_control_file(file, "0")) {
      fail(Fault::failed, "cannot join {}: {}", file, describe_errno(cause));
    }
  };
  for (const std::string& folder : plan.v1_cgroups) join(folder + "/tasks");
  if (plan.unified_cgroup.empty()) return;
  const Fd folder = open_file(plan.unified_cgroup, O_PATH);
  clone_args request{.flags = CLONE_INTO_CGROUP, .exit_signal = SIGCHLD, .cgroup = static_cast<__u64>(folder.get())};
  const long child = ::syscall(SYS_clone3, &request, sizeof request);
  if (child < 0) join(plan.unified_cgroup + "/cgroup.procs");
  if (child <= 0) return;
  int status = 0;
  ::waitpid(static_cast<pid_t>(child), &status, 0);
  ::_exit(status == 0 ? 0 : 1);
}

void mount_at(const std::string& target, const char* source, const char* type, unsigned long flags,
              const std::string& options = {}) {
  make_folder(target, 0755);
  check(::mount(source, target.c_str(), type, flags, options.c_str()), "cannot mount {} on {}", source, target);
}

std::string overlay_options(const LaunchPlan& plan, const std::string& lower, const std::string& name) {
  const std::string upper = plan.box + "/" + name;
  make_folder(upper, 0755);
  make_folder(upper + "-work", 0755);
  // The kernel refuses to mount again what was once volatile, as a throwaway sandbox is that was kept after all.
  if (!plan.throwaway) std::filesystem::remove_all(upper + "-work/work/incompat");
  return fmt::format("lowerdir={},upperdir={},workdir={}-work,userxattr{}", lower, upper, upper,
                     plan.throwaway ? ",volatile" : "");
}

// That part of each of the image's trees, over `bottom`.
std::string lower_folders(const LaunchPlan& plan, std::string_view part, const std::string& bottom) {
  std::vector<std::string> folders;
  folders.reserve(plan.trees.size() + 1);
  for (const std::string& tree : plan.trees) folders.push_back(fmt::format("trees/{}/{}", tree, part));
  if (plan.on_host) folders.push_back(bottom);
  return join(folders, ":");
}

void mount_root(const LaunchPlan& plan) {
  const std::string upper = plan.box + "/root";
  if (::mkdir(upper.c_str(), 0755) == 0) write_host_name(upper, plan.name);
  const std::string options = overlay_options(plan, lower_folders(plan, "root", plan.layer + "/root"), "root");
  make_folder(staged::root, 0755);
  if (::mount("overlay", staged::root.c_str(), "overlay", MS_NODEV, options.c_str()) == 0) return;
  fail(Fault::failed,
       "cannot mount an overlay: {}; berth needs Linux 5.14, and BERTH_HOME on a local file system such as ext4",
       describe_errno(errno));
}

int make_read_only(const std::string& folder) {
  mount_attr read_only{.attr_set = MOUNT_ATTR_RDONLY | MOUNT_ATTR_NOSUID | MOUNT_ATTR_NODEV};
  return ::mount_setattr(AT_FDCWD, folder.c_str(), AT_RECURSIVE, &read_only, sizeof read_only);
}

// The flags are set here, outside the guest's namespace, so that the kernel locks them. It is no mount in the OCI
// config either, since crun 1.8 drops what is mounted beneath those.
void mount_usr(const LaunchPlan& plan) {
  const std::string usr = staged::root + "/usr";
  mount_at(usr, "/usr", nullptr, MS_BIND | MS_REC);
  check(make_read_only(usr), "cannot make /usr read-only");
  const std::string options =
      overlay_options(plan, lower_folders(plan, "local", plan.layer + "/local:/usr/local"), "local");
  if (::mount("overlay", (usr + "/local").c_str(), "overlay", MS_NODEV, options.c_str()) == 0) return;
  // The kernel takes no folder as a layer that has a mount beneath it.
  const std::string note = fmt::format("/usr/local stays read-only: {}\n", describe_errno(errno));
  std::ignore = write_all(STDERR_FILENO, note);
}

// Whiteouts and the overlay's marks are copied like any other file, and mean the same in a lower layer.
void copy_upper_folders(const std::string& box, const std::string& tree) {
  std::vector<std::string> argv{"cp", "--archive", "--preserve=xattr", "--reflink=auto", "--target-directory", tree};
  for (const char* part : {"/root", "/local"}) {
    if (path_exists(box + part)) argv.push_back(box + part);
  }
  if (path_exists(box + "/root")) exec(argv);
}

// Its files get the guest's own owners, since that is how they look from this namespace.
[[noreturn]] void make_disk(std::span<const std::string> trees) {
  const LaunchPlan plan{.trees = {trees.begin(), trees.end()}, .on_host = false};
  std::string root = lower_folders(plan, "root", "");
  if (trees.size() > 1) {
    check(::unshare(CLONE_NEWNS), "cannot make a mount namespace");
    mount_at("/tmp", "overlay", "overlay", MS_RDONLY,
             fmt::format("lowerdir={},userxattr", std::exchange(root, "/tmp")));
  }
  exec({"mke2fs", "-q", "-t", "ext4", "-m", "0", "-E",
        "root_owner=0:0,lazy_itable_init=1,lazy_journal_init=1,nodiscard", "-d", root, "/proc/self/fd/3"});
}

// They can be mounted only in the user namespace that they were opened in.
std::vector<Fd> open_fuse_devices(size_t count) {
  std::vector<Fd> devices;
  while (devices.size() < count) {
    if (devices.emplace_back(::open(share::fuse_device, O_RDWR | O_CLOEXEC))) continue;
    fail(Fault::failed, "a mount needs {0}: {1}; run: sudo modprobe fuse; sudo chmod 666 {0}", share::fuse_device,
         describe_errno(errno));
  }
  return devices;
}

// Only its helper keeps each device, so a mount whose helper has died fails, and does not hang.
void mount_shared_folders(const LaunchPlan& plan, std::vector<Fd> devices) {
  for (size_t index = 0; index < devices.size(); ++index) {
    share::mount_in(open_file(staged::root, O_PATH).get(), plan.mounts[index], devices[index].get());
    const Fd helper(OciRuntime::setup_descriptor + 1 + static_cast<int>(index));
    send_with_descriptor(helper.get(), "!", std::exchange(devices[index], {}).get());
  }
}

[[noreturn]] void launch(const LaunchPlan& plan) {
  join_cgroups(plan);
  enter_staging_namespace();
  std::vector<Fd> fuse_devices = open_fuse_devices(plan.mounts.size());  // While we are still the daemon's user.
  become_guest_root();
  check(::unshare(CLONE_NEWNS), "cannot make a mount namespace");
  check(::mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr), "cannot make the mounts private");
  mount_at("/tmp", "tmpfs", "tmpfs", MS_NODEV, "mode=755");
  // The guest's root may not pass through the folders above the store, but it is in the store already.
  mount_at(staged::store, ".", nullptr, MS_BIND | MS_REC);
  mount_root(plan);
  if (plan.on_host) mount_usr(plan);
  mount_shared_folders(plan, std::move(fuse_devices));
  // The cgroups are ours to manage. runc leaves them alone if it cannot write, and crun refuses a hybrid layout.
  make_read_only("/sys/fs/cgroup");
  ::mount("tmpfs", "/sys/fs/cgroup/unified", "tmpfs", MS_RDONLY, nullptr);
  write_file("/tmp/config.json", plan.config);
  check(::chdir("/tmp"), "cannot enter /tmp");
  exec(plan.runtime_argv);
}

}  // namespace

ChildOptions helper_command(std::vector<std::string> arguments, std::vector<int> descriptors) {
  arguments.insert(arguments.begin(), {"berthd", std::string(helper_word)});
  return {.program = "/proc/self/exe",
          .argv = std::move(arguments),
          .descriptors = std::move(descriptors),
          .environment = std::vector<std::string>{"PATH=/usr/bin:/usr/sbin"}};
}

void run_to_end(ChildOptions options) {
  Pipe output = make_pipe();
  options.descriptors.insert(options.descriptors.begin() + 1, 2, output.write.get());
  Child child(options);
  output.write = Fd();
  const std::string printed = read_up_to(output.read.get(), 2000);
  output.read = Fd();
  if (const auto status = child.wait(); status != 0) {
    fail(Fault::failed, "{} failed: {}", options.argv.front(), printable(cut(trim(printed), '\n').first));
  }
}

int run_helper(std::span<const std::string> arguments) try {
  const std::string step = arguments.empty() ? "" : arguments.front();
  if (step == "hold") {
    hold();
  } else if (step == "launch" && arguments.size() == 2) {
    launch(from_json<LaunchPlan>(arguments[1]));
  } else if (step == "layer" && arguments.size() == 3) {
    begin_work_on_store();
    build_layer(arguments[1], arguments[2] == "2");
  } else if (step == "tree" && arguments.size() == 2) {
    begin_work_on_store();
    for (const char* part : {"/root", "/local"}) make_folder(arguments[1] + part, 0755);
  } else if (step == "unpack" && arguments.size() == 3) {
    begin_work_on_store();
    apply_layer(3, arguments[1], std::stoul(arguments[2]));
  } else if (step == "copy" && arguments.size() == 3) {
    begin_work_on_store();
    copy_upper_folders(arguments[1], arguments[2]);
  } else if (step == "disk" && arguments.size() > 1) {
    begin_work_on_store();
    make_disk(arguments.subspan(1));
  } else if (step == "remove" && arguments.size() == 2) {
    begin_work_on_store();
    exec({"rm", "-rf", "--one-file-system", "--", arguments[1]});
  } else {
    fail(Fault::invalid, "{} is for berthd's own use", helper_word);
  }
  return 0;
} catch (const std::exception& error) {
  std::ignore = write_all(STDERR_FILENO, fmt::format("{}\n", error.what()));
  return 1;
}

}  // namespace berth
