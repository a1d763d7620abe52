#include "runtime/qemu/launch.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include <algorithm>
#include <csignal>
#include <thread>

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "base/units.h"
#include "net/guest_network.h"
#include "net/socket.h"
#include "runtime/jail.h"
#include "share/mounting.h"

namespace berth {
namespace {

// What a root daemon's QEMU runs as: just below the ids of its containers.
constexpr uid_t qemu_user = 0x6FFEFFFF;

constexpr size_t pid_digits = 10;

// An emulated guest sees the host's time stamp counter. Left to measure that itself, it fails now and then, and hangs.
std::string emulation_options() {
#if defined(__x86_64__)
  static const std::uint64_t kilohertz = [] {
    const auto sample = [] {
      while (true) {
        const Time time = Clock::now();
        const std::uint64_t ticks = __builtin_ia32_rdtsc();
        if (Clock::now() - time < std::chrono::microseconds(10)) return std::pair(time, ticks);
      }
    };
    const auto first = sample();
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
    const auto second = sample();
    return (second.second - first.second) * 1'000'000 / std::chrono::nanoseconds(second.first - first.first).count();
  }();
  // QEMU translates a program anew for each address that it is loaded at.
  return fmt::format(" mitigations=off norandmaps tsc=reliable tsc_early_khz={}", kilohertz);
#else
  return {};
#endif
}

std::vector<std::string> qemu_arguments(const VmShape& shape, QemuTask task, bool throwaway) {
  const char* memory = task == QemuTask::boot ? "memory-backend-ram" : "memory-backend-file,mem-path=ram,share=off";
  const std::string disk = fmt::format(
      "driver=qcow2,file.driver=file,file.filename=disk,cache.no-flush={},"
      "backing.driver=raw,backing.file.driver=file,backing.file.filename=base",
      throwaway ? "on" : "off");
  std::vector<std::string> argv{find_program(qemu_program).value_or(qemu_program), "-nodefaults", "-no-user-config",
                                "-no-reboot"};
  const auto option = [&](const char* name, std::string value) { argv.insert(argv.end(), {name, std::move(value)}); };
  option("-display", "none");
  option("-sandbox", "on,obsolete=deny,elevateprivileges=deny,spawn=deny,resourcecontrol=deny");
  option("-machine", "microvm,memory-backend=memory,rtc=on");
  option("-accel", shape.kvm ? "kvm" : "tcg,tb-size=256");
  // Told that `rep movsb` is fast, the guest copies with it, and that is emulated a byte at a time.
  option("-cpu", shape.kvm ? "host" : "max,la57=off,erms=off");
  option("-smp", std::to_string(shape.cpus));
  option("-m", std::to_string(shape.memory_mb));
  option("-object", fmt::format("{},id=memory,size={}M", memory, shape.memory_mb));
  option("-chardev", "stdio,id=console,signal=off");
  option("-serial", "chardev:console");
  option("-chardev", "socket,id=monitor,fd=3,server=on,wait=off");
  option("-mon", "monitor,mode=control");
  option("-chardev", "socket,id=port,fd=4,server=on,wait=off");
  option("-device", fmt::format("virtio-serial-device,max_ports={}", share::first_port + share::most_mounts));
  option("-device", "virtserialport,chardev=port,name=berth");
  option("-blockdev", "node-name=disk," + disk);
  option("-device", "virtio-blk-device,drive=disk");
  option("-netdev", "socket,id=network,fd=6");
  option("-device", fmt::format("virtio-net-device,netdev=network,host_mtu={}", guest_network::mtu));
  if (task == QemuTask::restore) {
    option("-incoming", "fd:5");
    argv.emplace_back("-S");
    return argv;
  }
  option("-kernel", "vmlinux");
  option("-initrd", "initrd");
  option("-append", fmt::format("console=ttyS0 quiet panic=-1 reboot=t pci=off{} -- vm-init {}",
                                shape.kvm ? "" : emulation_options(), shape.mark));
  return argv;
}

void enter_qemus_jail() {
  struct stat kvm{};
  const bool has_group = ::stat("/dev/kvm", &kvm) == 0 && kvm.st_gid != 0;
  enter_jail({.read_only = {"base", "vmlinux", "initrd"},
              .writable = {"/dev/kvm", "disk", "ram"},
              .user = qemu_user,
              .groups = has_group ? std::vector{kvm.st_gid} : std::vector<gid_t>()});
}

}  // namespace

bool kvm_works() {
  const std::string cpus = try_read_file("/proc/cpuinfo", 16 * kib).value_or("");
  struct stat device{};
  // Root's QEMU gets the device's group, and nothing more.
  const bool is_open = ::geteuid() != 0 ? ::access("/dev/kvm", R_OK | W_OK) == 0
                                        : ::stat("/dev/kvm", &device) == 0 &&
                                              (device.st_mode & (device.st_gid != 0 ? S_IWGRP : S_IWOTH)) != 0;
  return is_open && (cpus.find(" vmx") != std::string::npos || cpus.find(" svm") != std::string::npos);
}

StartedQemu start_qemu(const VmFolder& folder, const VmShape& shape, QemuTask task, bool throwaway) {
  const Fd state = task == QemuTask::restore ? open_file(folder.file(VmFolder::state), O_RDONLY) : Fd();
  for (const std::string_view name :
       {VmFolder::ram, VmFolder::disk, VmFolder::base, VmFolder::kernel, VmFolder::initrd}) {
    ::chmod(folder.file(name).c_str(), 0666);
  }
  const Fd console = open_file(folder.file(VmFolder::console), O_WRONLY | O_CREAT | O_APPEND);
  const Fd monitor = listen_unix(folder.file(VmFolder::monitor));
  const Fd port = listen_unix(folder.file(VmFolder::port));
  auto [helper, helpers_end] = make_socket_pair();
  std::array<int, 2> frames{};
  check(::socketpair(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0, frames.data()), "cannot make a VM's network card");
  Fd network(frames[0]);
  const Fd card(frames[1]);
  for (const int end : frames) enlarge_unix_socket(end);
  std::vector<std::string> argv = qemu_arguments(shape, task, throwaway);
  argv.insert(argv.begin(), {"berthd", std::string(qemu_helper_word)});
  Child child({.program = "/proc/self/exe",
               .argv = std::move(argv),
               .descriptors = {helpers_end.get(), console.get(), console.get(), monitor.get(), port.get(), state.get(),
                               card.get()},
               .folder = folder.path,
               .environment = std::vector<std::string>{}});
  helpers_end = Fd();
  if (child.wait() != 0)
    fail(Fault::failed, "{}", printable(split(read_file_tail(folder.file(VmFolder::console), 300), '\n').back()));
  const pid_t pid = parse_number<pid_t>(trim(read_up_to(helper.get(), pid_digits))).value();
  const ProcessIdentity identity = identify_process(pid).value();
  folder.write_process(identity);
  StartedQemu started{pid, open_process(identity), std::move(network)};
  std::ignore = write_all(helper.get(), "!");
  return started;
}

int run_qemu_helper(std::span<const std::string> arguments) try {
  if (arguments.empty()) fail(Fault::invalid, "{} is for berthd's own use", qemu_helper_word);
  enter_qemus_jail();
  // An emulator's code would be kept in huge pages, which an idle machine leaves mostly empty.
  if (std::ranges::count(arguments, "kvm") == 0) ::prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
  // Only a child is in the new namespace of pids. It is the daemon's, who can then reap it.
  if (const long pid = check(::syscall(SYS_clone, CLONE_PARENT | SIGCHLD, 0, 0, 0, 0), "cannot confine QEMU"))
    return write_all(STDIN_FILENO, fmt::format("{:{}}", pid, pid_digits));
  // If the daemon has died before it could record us, nobody would ever find this machine.
  if (read_up_to(STDIN_FILENO, 1).empty()) return 1;
  check(::dup2(open_file("/dev/null", O_RDONLY).get(), STDIN_FILENO), "cannot confine QEMU");
  return check(::execv(arguments.front().c_str(), c_strings(arguments).data()), "cannot run {}", arguments.front());
} catch (const std::exception& error) {
  std::ignore = write_all(STDERR_FILENO, fmt::format("{}\n", error.what()));
  return 1;
}

}  // namespace berth
