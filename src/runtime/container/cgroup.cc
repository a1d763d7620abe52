#include "runtime/container/cgroup.h"

#include <sys/stat.h>

#include <algorithm>
#include <filesystem>
#include <tuple>

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "base/units.h"

namespace berth {
namespace {

constexpr std::int64_t cpu_period_us = 100'000;

bool lists(std::string_view list, char separator, std::string_view word) {
  const auto words = split(trim(list), separator);
  return std::ranges::find(words, word) != words.end();
}

bool may_write(const std::string& path) { return ::access(path.c_str(), W_OK) == 0; }

std::string content_of(const std::string& path) { return try_read_file(path).value_or(""); }

std::optional<std::uint64_t> number_in(const std::string& path) {
  return parse_number<std::uint64_t>(trim(content_of(path)));
}

void set(const std::string& path, const std::string& value) {
  if (const int cause = write_control_file(path, value)) {
    fail(Fault::failed, "cannot set {} to {}: {}", path, value, describe_errno(cause));
  }
}

// Whatever our umask, the guest reads its limits there.
bool make_public_folder(const std::string& folder) {
  return (::mkdir(folder.c_str(), 0755) == 0 || errno == EEXIST) && ::chmod(folder.c_str(), 0755) == 0;
}

bool hands_down(const std::string& folder, std::string_view controller) {
  const std::string control = folder + "/cgroup.subtree_control";
  return lists(content_of(control), ' ', controller) ||
         write_control_file(control, fmt::format("+{}", controller)) == 0;
}

// A v2 cgroup with processes cannot hand controllers down, so ours go beside it, under the nearest ancestor that is
// ours to write. There they also outlive the login or service that started the daemon.
Cgroup find_unified_parent(const OwnCgroup& own) {
  std::filesystem::path ancestor = own.folder;
  if (ancestor != own.mount_point) ancestor = ancestor.parent_path();
  while (!may_write(ancestor) || !may_write(ancestor / "cgroup.procs")) {
    if (ancestor == own.mount_point) return {};
    ancestor = ancestor.parent_path();
  }
  const std::string folder = ancestor / fmt::format("berth-{}", ::geteuid());
  if (!make_public_folder(folder)) return {};
  const auto with = [&](std::string_view controller) {
    return hands_down(ancestor, controller) && hands_down(folder, controller) ? folder : "";
  };
  return {.unified = true, .memory = with("memory"), .pids = with("pids"), .cpu = with("cpu"), .freezer = folder};
}

}  // namespace

std::optional<OwnCgroup> find_own_cgroup(std::string_view mountinfo, std::string_view cgroups,
                                         std::string_view controller) {
  std::string_view path;
  for (const std::string_view line : split(cgroups, '\n')) {
    const auto [controllers, place] = cut(cut(line, ':').second, ':');
    if (controller.empty() ? controllers.empty() : lists(controllers, ',', controller)) path = place;
  }
  std::optional<OwnCgroup> found;
  for (const std::string_view line : split(mountinfo, '\n')) {
    const auto fields = split(line, ' ');
    if (path.empty() || fields.size() < 10) continue;
    const std::string_view type = fields[fields.size() - 3];
    if (controller.empty() ? type != "cgroup2" : type != "cgroup" || !lists(fields.back(), ',', controller)) continue;
    const std::string_view root = fields[3] == "/" ? "" : fields[3];
    if (!path.starts_with(root)) continue;
    const std::string_view beneath = path == "/" ? "" : path.substr(root.size());
    found = {std::string(fields[4]), fmt::format("{}{}", fields[4], beneath)};
  }
  return found;
}

Cgroup Cgroup::find_parent() {
  const std::string mountinfo = read_file("/proc/self/mountinfo", 64 * mib);
  const std::string cgroups = content_of("/proc/self/cgroup");
  if (!find_own_cgroup(mountinfo, cgroups, "memory")) {
    if (const auto own = find_own_cgroup(mountinfo, cgroups, "")) return find_unified_parent(*own);
  }
  const auto own_folder = [&](std::string_view controller) {
    const auto own = find_own_cgroup(mountinfo, cgroups, controller);
    return own && may_write(own->folder) ? own->folder : "";
  };
  return {.memory = own_folder("memory"),
          .pids = own_folder("pids"),
          .cpu = own_folder("cpu"),
          .freezer = own_folder("freezer")};
}

Cgroup Cgroup::child(const std::string& name) const {
  const auto beneath = [&](const std::string& parent) { return parent.empty() ? "" : parent + "/" + name; };
  return {unified, beneath(memory), beneath(pids), beneath(cpu), beneath(freezer)};
}

std::vector<std::string> Cgroup::folders() const {
  std::set<std::string> distinct{memory, pids, cpu, freezer};
  distinct.erase("");
  return {distinct.begin(), distinct.end()};
}

void Cgroup::create(const Limits& limits) const {
  for (const std::string& folder : folders()) {
    if (!make_public_folder(folder)) check(-1, "cannot make the cgroup {}", folder);
  }
  if (!memory.empty() && limits.memory_mb.value > 0) {
    const std::string bytes = std::to_string(limits.memory_mb.value * mib);
    set(memory + (unified ? "/memory.max" : "/memory.limit_in_bytes"), bytes);
    // These exist only where swap is accounted for.
    std::ignore = unified ? write_control_file(memory + "/memory.swap.max", "0")
                          : write_control_file(memory + "/memory.memsw.limit_in_bytes", bytes);
  }
  if (!pids.empty() && limits.processes.value > 0) set(pids + "/pids.max", std::to_string(limits.processes.value));
  if (!cpu.empty() && limits.cpus.value > 0) {
    set(cpu + (unified ? "/cpu.max" : "/cpu.cfs_quota_us"), std::to_string(limits.cpus.value * cpu_period_us));
  }
}

bool Cgroup::can_be_shown() const {
  namespace fs = std::filesystem;
  for (const std::string& folder : folders()) {
    for (fs::path step = folder; step.has_relative_path(); step = step.parent_path()) {
      if ((fs::status(step).permissions() & fs::perms::others_exec) == fs::perms::none) return false;
    }
  }
  return !memory.empty();
}

bool Cgroup::remove() const {
  bool removed = true;
  for (const std::string& folder : folders()) removed &= ::rmdir(folder.c_str()) == 0 || errno != EBUSY;
  return removed;
}

void Cgroup::request_freeze(bool frozen) const {
  if (unified) return set(freezer + "/cgroup.freeze", frozen ? "1" : "0");
  set(freezer + "/freezer.state", frozen ? "FROZEN" : "THAWED");
}

bool Cgroup::frozen() const {
  if (freezer.empty()) return false;
  if (unified) return field_after(content_of(freezer + "/cgroup.events"), "frozen") == "1";
  return trim(content_of(freezer + "/freezer.state")) == "FROZEN";
}

std::optional<std::uint64_t> Cgroup::memory_used() const {
  if (memory.empty()) return std::nullopt;
  const auto charged = number_in(memory + (unified ? "/memory.current" : "/memory.usage_in_bytes"));
  if (!charged) return std::nullopt;
  const std::string details = content_of(memory + "/memory.stat");
  const auto cache = parse_number<std::uint64_t>(field_after(details, "inactive_file"));
  return *charged - std::min(*charged, cache.value_or(0));
}

std::optional<std::uint64_t> Cgroup::process_count() const {
  return pids.empty() ? std::nullopt : number_in(pids + "/pids.current");
}

}  // namespace berth
