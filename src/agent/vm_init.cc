#include "agent/vm_init.h"

#include <fcntl.h>
#include <linux/random.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/reboot.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <filesystem>
#include <set>
#include <thread>

#include "base/error.h"
#include "base/file.h"
#include "base/log.h"
#include "net/guest_network.h"
#include "share/mounting.h"
#include "share/transport.h"

namespace berth {
namespace {

namespace fs = std::filesystem;

constexpr std::chrono::seconds device_patience{30};

void mount_kernel_folder(const char* type, const std::string& folder, const char* options = "",
                         unsigned long flags = MS_NOSUID | MS_NODEV) {
  fs::create_directories(folder);
  check(::mount(type, folder.c_str(), type, flags, options), "cannot mount {}", folder);
}

// They are numbered in the order that they need.
void load_drivers() {
  const std::set<fs::path> modules{fs::directory_iterator("/modules"), fs::directory_iterator()};
  for (const fs::path& module : modules) {
    check(::syscall(SYS_finit_module, open_file(module, O_RDONLY).get(), "", 0), "cannot load {}", module.string());
  }
  fs::remove_all("/modules");
}

std::string await_device(std::string_view prefix, std::string_view suffix = {}) {
  for (const Time deadline = after(device_patience); Clock::now() < deadline;
       std::this_thread::sleep_for(Duration(2))) {
    for (const auto& entry : fs::directory_iterator("/dev")) {
      if (entry.path().native().starts_with(prefix) && entry.path().native().ends_with(suffix)) return entry.path();
    }
  }
  fail(Fault::failed, "the kernel has found no {}", prefix);
}

// The driver names a port a moment before that can be opened.
Fd await_port(std::string_view suffix) {
  const std::string path = await_device("/dev/vport", suffix);
  for (const Time deadline = after(device_patience);; std::this_thread::sleep_for(Duration(2))) {
    const int port = ::open(path.c_str(), O_RDWR | O_CLOEXEC);
    if (port >= 0 || errno != ENXIO || Clock::now() > deadline) return Fd(check(port, "cannot open {}", path));
  }
}

}  // namespace

Fd boot_vm() {
  ::umask(022);
  mount_kernel_folder("devtmpfs", "/dev", "", MS_NOSUID);

  load_drivers();
  fs::create_directory("/disk");
  check(::mount(await_device("/dev/vda").c_str(), "/disk", "ext4", MS_RELATIME, "noinit_itable"),
        "cannot mount the disk");
  check(::chdir("/disk"), "cannot enter the disk");
  check(::mount(".", "/", nullptr, MS_MOVE, nullptr), "cannot make the disk the root");
  check(::chroot("."), "cannot make the disk the root");

  mount_kernel_folder("devtmpfs", "/dev", "", MS_NOSUID);
  mount_kernel_folder("proc", "/proc");
  mount_kernel_folder("sysfs", "/sys");
  mount_kernel_folder("cgroup2", "/sys/fs/cgroup");
  mount_kernel_folder("devpts", "/dev/pts", "mode=0600,ptmxmode=0666", MS_NOSUID);
  mount_kernel_folder("tmpfs", "/dev/shm", "mode=1777");
  mount_kernel_folder("tmpfs", "/run/berth", "mode=755,size=64m");
  for (const auto& [name, target] :
       {std::pair("fd", "fd"), {"stdin", "fd/0"}, {"stdout", "fd/1"}, {"stderr", "fd/2"}}) {
    fs::create_symlink(fs::path("/proc/self") / target, fs::path("/dev") / name);
  }
  raise_interface("lo");
  std::ignore = write_control_file("/proc/sys/net/ipv6/conf/eth0/disable_ipv6", "1");
  configure_guest_interface();
  std::ignore = write_control_file("/proc/sys/net/ipv4/ip_unprivileged_port_start", "0");
  std::ignore = write_control_file("/proc/self/oom_score_adj", "-1000");
  return await_port({});
}

void set_clock(std::int64_t unix_ms) {
  const timespec now{unix_ms / 1000, unix_ms % 1000 * 1'000'000};
  check(::clock_settime(CLOCK_REALTIME, &now), "cannot set the clock");
}

void take_identity(const VmSetup& setup) {
  set_clock(setup.now_ms);
  struct {
    int bits = 256;
    int size = 64;
    std::array<char, 64> bytes{};
  } entropy;
  setup.entropy.copy(entropy.bytes.data(), entropy.bytes.size());
  const Fd random = open_file("/dev/urandom", O_WRONLY);
  check(::ioctl(random.get(), RNDADDENTROPY, &entropy), "cannot add entropy");
  check(::ioctl(random.get(), RNDRESEEDCRNG), "cannot add entropy");
  std::array<char, HOST_NAME_MAX + 1> old_name{};
  ::gethostname(old_name.data(), old_name.size());
  const bool was_spare = old_name.data() == spare_hostname;
  check(::sethostname(setup.hostname.data(), setup.hostname.size()), "cannot set the host name");

  // A full disk must not keep a machine from starting, or nobody could make room.
  try {
    const bool is_new = try_read_file("/etc/machine-id") != setup.machine_id + "\n";
    if (is_new || was_spare) write_host_name("", setup.hostname);
    if (is_new) write_file("/etc/machine-id", setup.machine_id + "\n");
  } catch (const std::exception& error) {
    log::error("cannot write the machine's name", {{"error", error.what()}});
  }
}

void mount_from_port(std::string_view number, const std::string& path) {
  Fd port = await_port(fmt::format("p{}", number));
  Fd device = open_file(share::fuse_device, O_RDWR);
  share::mount_in(open_file("/", O_PATH).get(), path, device.get());
  share::start_relay(std::move(device), std::move(port));
}

void unplug_network() {
  std::error_code gone;
  const fs::path device = fs::canonical(fmt::format("/sys/class/net/{}/device", guest_network::interface), gone);
  if (!gone) std::ignore = write_control_file(device / "driver/unbind", device.filename().native());
}

void power_off() {
  ::kill(-1, SIGKILL);
  ::sync();
  ::mount(nullptr, "/", nullptr, MS_REMOUNT | MS_RDONLY, nullptr);
  ::reboot(RB_AUTOBOOT);  // QEMU is told to exit instead.
  ::_exit(1);
}

}  // namespace berth
