#include "runtime/container/oci.h"

#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>

#include "base/error.h"
#include "base/process.h"
#include "net/base64.h"
#include "runtime/container/helper.h"
#include "runtime/container/seccomp_policy.h"

namespace berth {
namespace {

using boost::json::array;
using boost::json::object;

constexpr const char* agent_in_guest = "/.berth-agent";

std::string find_runtime(const std::string& choice) {
  if (!choice.empty()) {
    if (auto path = find_program(choice)) return *path;
    fail(Fault::failed, "the OCI runtime {} that config.yaml names is not installed", choice);
  }
  for (const char* name : {"crun", "runc"}) {
    if (auto path = find_program(name)) return *path;
  }
  fail(Fault::failed, "containers need crun or runc; run: sudo apt-get install crun");
}

object process(const std::vector<Mount>& shared) {
  // They count only inside the container's own user namespace. The agent takes SYS_PTRACE from its commands.
  const array capabilities{"CAP_CHOWN",   "CAP_DAC_OVERRIDE",     "CAP_FOWNER",     "CAP_FSETID",
                           "CAP_KILL",    "CAP_NET_BIND_SERVICE", "CAP_SETFCAP",    "CAP_SETGID",
                           "CAP_SETPCAP", "CAP_SETUID",           "CAP_SYS_CHROOT", "CAP_SYS_PTRACE"};
  array arguments{agent_in_guest, "--listen", fmt::format("fd:{}", OciRuntime::listener_descriptor), "--setup-fd",
                  std::to_string(OciRuntime::setup_descriptor)};
  for (const Mount& mount : shared) arguments.emplace_back("--mount=" + mount.guest);
  return {
      {"args", std::move(arguments)},
      {"cwd", "/"},
      {"env", array{"HOME=/root"}},
      {"user", object{{"uid", 0}, {"gid", 0}, {"umask", 022}}},
      {"noNewPrivileges", true},
      {"capabilities", object{{"bounding", capabilities}, {"effective", capabilities}, {"permitted", capabilities}}}};
}

array mounts(const std::string& agent, const Limits& limits, const Cgroup& cgroup) {
  // Killing a process frees none of it, so it must never be all the memory there is.
  const std::string shm_size = fmt::format("size={}m", limits.memory_mb.value / 2);
  const auto mount = [](std::string_view destination, std::string_view type, std::string_view source, array options) {
    return object{{"destination", destination}, {"type", type}, {"source", source}, {"options", std::move(options)}};
  };
  array all{mount("/proc", "proc", "proc", {"nosuid", "noexec", "nodev"}),
            mount("/dev", "tmpfs", "tmpfs", {"nosuid", "mode=755", "size=1m"}),
            mount("/dev/pts", "devpts", "devpts", {"nosuid", "noexec", "newinstance", "ptmxmode=0666", "mode=0600"}),
            mount("/dev/shm", "tmpfs", "shm", {"nosuid", "nodev", "mode=1777", shm_size}),
            mount("/run/berth", "tmpfs", "tmpfs", {"nosuid", "noexec", "nodev", "mode=755", "size=64m"}),
            mount("/sys", "sysfs", "sysfs", {"nosuid", "noexec", "nodev", "ro"}),
            mount(agent_in_guest, "bind", agent, {"bind", "ro"})};
  // Java, Node and Go size their heaps and pools by what they find there.
  if (cgroup.can_be_shown())
    all.push_back(mount("/sys/fs/cgroup", "cgroup", "cgroup", {"nosuid", "noexec", "nodev", "ro"}));
  return all;
}

// The staging namespace has the guest's ids already.
array same_ids(const std::vector<IdRange>& ranges) {
  array mappings;
  for (const IdRange& range : ranges) {
    mappings.push_back(object{{"containerID", range.guest}, {"hostID", range.guest}, {"size", range.count}});
  }
  return mappings;
}

object seccomp() {
  array entries;
  for (const SeccompRule& rule : seccomp_rules()) {
    object entry{{"names", array(rule.calls.begin(), rule.calls.end())},
                 {"action", rule.error == 0 ? "SCMP_ACT_ALLOW" : "SCMP_ACT_ERRNO"}};
    if (rule.error != 0) entry["errnoRet"] = rule.error;
    if (rule.when) {
      entry["args"].emplace_array().push_back(object{
          {"index", 0}, {"op", "SCMP_CMP_MASKED_EQ"}, {"value", rule.when->mask}, {"valueTwo", rule.when->value}});
    }
    entries.push_back(std::move(entry));
  }
  return {{"defaultAction", "SCMP_ACT_ERRNO"}, {"defaultErrnoRet", ENOSYS}, {"syscalls", std::move(entries)}};
}

}  // namespace

OciRuntime::OciRuntime(const std::string& choice) : path_(find_runtime(choice)) {
  if (path_.ends_with("/crun")) compiled_filter_ = to_base64(compile_seccomp_rules());
}

std::vector<std::string> OciRuntime::argv(const std::string& id) const {
  const char* without_cgroups = compiled_filter_.empty() ? "--rootless=true" : "--cgroup-manager=disabled";
  // A user may own only 200 keyrings, and the filter forbids using one anyway.
  return {path_, "--root=/tmp/state", without_cgroups, "run", "--detach", "--no-new-keyring", "--preserve-fds=2", id};
}

std::string OciRuntime::config(const MachineSpec& spec, const Cgroup& cgroup, const std::string& agent,
                               const IdMap& ids) const {
  array namespaces;
  for (const char* type : {"user", "mount", "pid", "ipc", "uts", "network", "cgroup"}) {
    namespaces.push_back(object{{"type", type}});
  }
  object isolation{{"namespaces", std::move(namespaces)},
                   {"uidMappings", same_ids(ids.users)},
                   {"gidMappings", same_ids(ids.groups)},
                   {"sysctl", object{{"net.ipv4.ip_unprivileged_port_start", "0"}}},
                   {"maskedPaths", array{"/proc/keys", "/sys/firmware"}},
                   {"readonlyPaths", array{"/proc/sys"}}};
  object annotations;
  if (compiled_filter_.empty()) {
    isolation["seccomp"] = seccomp();
  } else {
    annotations["run.oci.seccomp_bpf_data"] = compiled_filter_;
  }
  return boost::json::serialize(object{{"ociVersion", "1.0.2"},
                                       {"hostname", spec.name},
                                       {"root", object{{"path", staged::root}}},
                                       {"process", process(spec.mounts)},
                                       {"mounts", mounts(agent, spec.limits, cgroup)},
                                       {"annotations", std::move(annotations)},
                                       {"linux", std::move(isolation)}});
}

}  // namespace berth
