#include "runtime/container/starter.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <tuple>

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "base/units.h"
#include "image/host_image.h"
#include "net/socket.h"
#include "runtime/container/helper.h"
#include "runtime/container/machine.h"
#include "runtime/mounts.h"
#include "runtime/network.h"

namespace berth {
namespace {

void require_enforceable(const Limits& limits, const Cgroup& cgroups) {
  if (limits.disk_gb.required) fail(Fault::invalid, "a container's disk cannot be limited; leave the size out");
  const auto require = [](const Limit& limit, const std::string& controller, std::string_view what) {
    if (limit.required && controller.empty()) {
      fail(Fault::invalid, "the limit on {} cannot be enforced without a cgroup; {}", what, cgroup_fix);
    }
  };
  require(limits.cpus, cgroups.cpu, "CPUs");
  require(limits.memory_mb, cgroups.memory, "memory");
  require(limits.processes, cgroups.pids, "processes");
}

GuestSetup setup_for(const MachineSpec& spec, const Cgroup& cgroup, const IdMap& ids) {
  GuestSetup setup = spec.setup;
  // As root, tar would give each file to its old owner, and fail since there is no other user.
  if (ids.single()) setup.env.try_emplace("TAR_OPTIONS", "--no-same-owner");
  if (spec.image.on_host) setup.not_found_hint = host_image::not_found_hint;
  if (ids.single()) setup.user = "0";
  setup.memory_bytes = spec.limits.memory_mb.value * mib;
  if (cgroup.memory.empty()) setup.data_rlimit = setup.memory_bytes;
  if (cgroup.pids.empty()) setup.process_rlimit = spec.limits.processes.value;
  return setup;
}

LaunchPlan plan_for(const MachineSpec& spec, const Box& box, const Placement& placement, const OciRuntime& oci,
                    const IdMap& ids) {
  const Cgroup& cgroup = placement.cgroup;
  std::vector<std::string> mounts;
  std::ranges::transform(spec.mounts, std::back_inserter(mounts), &Mount::guest);
  return {.name = spec.name,
          .box = box.relative,
          .layer = placement.layer,
          .trees = spec.image.trees,
          .on_host = spec.image.on_host,
          .throwaway = spec.throwaway,
          .unified_cgroup = cgroup.unified ? cgroup.freezer : "",
          .v1_cgroups = cgroup.unified ? std::vector<std::string>() : cgroup.folders(),
          .runtime_argv = oci.argv(spec.id),
          .config = oci.config(spec, cgroup, fmt::format("{}/{}/berth-agent", staged::store, placement.layer), ids),
          .mounts = std::move(mounts)};
}

Fd open_console(const Box& box) {
  Fd console = open_file(box.console(), O_WRONLY | O_CREAT | O_APPEND);
  // The OCI runtime gives the file to the guest's root, and we must still open it. Its folder keeps others out.
  ::fchmod(console.get(), 0666);
  check(::flock(console.get(), LOCK_EX | LOCK_NB), "the sandbox's last processes have not ended");
  constexpr off_t longest_kept = 1 << 20;
  if (::lseek(console.get(), 0, SEEK_END) > longest_kept) std::ignore = ::ftruncate(console.get(), 0);
  return console;
}

// Waits for one byte, and gives the pid that the kernel says it came from.
pid_t hear_from_agent(int socket, const Box& box, Time deadline) {
  if (!wait_until_readable(socket, deadline)) fail(Fault::timed_out, "the container did not start in time");
  char byte = 0;
  iovec data{&byte, 1};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(ucred))> control{};
  msghdr message{.msg_iov = &data, .msg_iovlen = 1, .msg_control = control.data(), .msg_controllen = control.size()};
  if (::recvmsg(socket, &message, MSG_CMSG_CLOEXEC) != 1 || message.msg_controllen == 0) {
    const std::string console = read_file_tail(box.console(), 1000);
    const auto lines = split(console, '\n');
    fail(Fault::failed, "the container did not start: {}", lines.empty() ? "no reason given" : printable(lines.back()));
  }
  ucred sender{};
  std::memcpy(&sender, CMSG_DATA(CMSG_FIRSTHDR(&message)), sizeof sender);
  return sender.pid;
}

}  // namespace

StartedContainer start_container(ContainerStore& store, const ContainerHost& host, const MachineSpec& spec,
                                 Time deadline) {
  require_enforceable(spec.limits, host.cgroups);
  const Box box = store.box(spec.id);
  const Placement placement{host.cgroups.child("berth-" + spec.id), spec.limits, store.current_layer(), spec.throwaway};
  store.make_box(box);
  Fd console = open_console(box);
  write_file(box.placement(), to_json(placement));
  placement.cgroup.create(spec.limits);

  // The socket is made here and passed in, so it lies where the guest cannot reach or replace it.
  Fd listener = listen_unix(box.socket());
  auto [setup, agents_end] = make_socket_pair();
  constexpr int on = 1;
  check(::setsockopt(setup.get(), SOL_SOCKET, SO_PASSCRED, &on, sizeof on), "cannot ask for the agent's pid");
  std::vector<int> descriptors{console.get(), console.get(), listener.get(), agents_end.get()};
  std::vector<Fd> mount_helpers = start_mount_helpers(spec.mounts, share::Carrier::device);
  std::ranges::transform(mount_helpers, std::back_inserter(descriptors), &Fd::get);
  Child launcher(store.helper({"launch", to_json(plan_for(spec, box, placement, host.oci, store.ids()))}, descriptors));
  mount_helpers.clear();
  console = Fd();
  listener = Fd();
  agents_end = Fd();

  const pid_t pid = hear_from_agent(setup.get(), box, deadline);
  const ProcessIdentity identity = identify_process(pid).value_or(ProcessIdentity{});
  Fd pidfd = open_process(identity);
  if (!pidfd) fail(Fault::failed, "the container ended as it started");
  std::optional<NetworkStart> network;
  if (spec.network.any()) network.emplace(spec.network, box.path, pidfd.get());
  write_file(box.process(), to_json(identity));
  std::ignore = write_all(setup.get(), to_json(setup_for(spec, placement.cgroup, store.ids())));
  ::shutdown(setup.get(), SHUT_WR);
  hear_from_agent(setup.get(), box, deadline);
  launcher.wait(deadline);
  if (network) network->finish();
  return {placement, pid, std::move(pidfd)};
}

}  // namespace berth
