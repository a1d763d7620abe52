#include "agent/machine_report.h"

#include <sched.h>
#include <sys/statvfs.h>
#include <sys/sysinfo.h>
#include <sys/utsname.h>

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "base/units.h"
#include "base/version.h"

namespace berth {
namespace {

std::optional<std::string> readiness_field(const char* name) {
  const std::string content = try_read_file(fmt::format("{}/{}", readiness_folder, name), 4096).value_or("");
  const std::string_view text = trim(without_byte_order_mark(content));
  return text.empty() ? std::nullopt : std::optional(to_valid_utf8(text));
}

double first_number_in(const char* path) {
  return parse_number<double>(cut(try_read_file(path).value_or(""), ' ').first).value_or(0);
}

void add_network_totals(Stats& stats) {
  const std::string table = try_read_file("/proc/net/dev").value_or("");
  for (const std::string_view line : split(table, '\n')) {
    const auto [name, counters] = cut(line, ':');
    const auto fields = split(counters, ' ');
    if (fields.size() < 9 || trim(name) == "lo") continue;
    stats.net_rx_bytes = stats.net_rx_bytes.value_or(0) + parse_number<std::uint64_t>(fields[0]).value_or(0);
    stats.net_tx_bytes = stats.net_tx_bytes.value_or(0) + parse_number<std::uint64_t>(fields[8]).value_or(0);
  }
}

}  // namespace

Readiness read_readiness() {
  const auto state = readiness_field("state");
  if (!state) return {};
  return {.state = lower_case(*state),
          .phase = readiness_field("phase"),
          .message = readiness_field("message"),
          .ready_name = readiness_field("ready_name"),
          .updated_at = readiness_field("updated_at"),
          .error = readiness_field("error")};
}

Health read_health(Duration agent_uptime) {
  utsname names{};
  ::uname(&names);
  Health health{.hostname = to_valid_utf8(names.nodename),
                .agent_version = std::string(version()),
                .agent_uptime_sec = agent_uptime.count() / 1000,
                .userdata_ran = path_exists(userdata_mark)};
  if (Readiness readiness = read_readiness(); readiness.state) health.readiness = std::move(readiness);
  return health;
}

std::uint64_t read_total_memory() {
  struct sysinfo system{};
  ::sysinfo(&system);
  return std::uint64_t{system.totalram} * system.mem_unit;
}

Stats read_stats() {
  const std::string memory = try_read_file("/proc/meminfo").value_or("");
  Stats stats{
      .uptime_sec = first_number_in("/proc/uptime"),
      .mem_total_bytes = read_total_memory(),
      .mem_available_bytes = parse_number<std::uint64_t>(field_after(memory, "MemAvailable:")).value_or(0) * kib,
      .load1 = first_number_in("/proc/loadavg")};
  if (struct statvfs disk{}; ::statvfs("/", &disk) == 0) {
    stats.disk_total_bytes = disk.f_blocks * disk.f_frsize;
    stats.disk_free_bytes = disk.f_bavail * disk.f_frsize;
  }
  if (cpu_set_t usable; ::sched_getaffinity(0, sizeof usable, &usable) == 0) stats.cpus = CPU_COUNT(&usable);
  add_network_totals(stats);
  return stats;
}

}  // namespace berth
