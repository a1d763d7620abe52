#include "daemon/limits.h"

#include "base/error.h"

namespace berth {

void validate(const Limits& limits) {
  const auto require = [](const Limit& limit, std::int64_t least, std::int64_t most, std::string_view what) {
    if (limit.required && (limit.value < least || limit.value > most)) {
      fail(Fault::invalid, "a sandbox has {} to {} {}, not {}", least, most, what, limit.value);
    }
  };
  require(limits.cpus, 1, 4096, "CPUs");
  require(limits.memory_mb, 16, 1 << 26, "MiB of memory");
  require(limits.disk_gb, 1, 1 << 20, "GiB of disk");
  require(limits.processes, 16, 1 << 22, "processes");
}

Limits defaults_for_vm(Limits configured) {
  if (!configured.cpus.required) configured.cpus = {2};
  if (!configured.memory_mb.required) configured.memory_mb = {2048};
  configured.disk_gb = {8};
  return configured;
}

Limits limits_for(const CreateRequest& request, Limits defaults) {
  const auto choose = [](std::int64_t asked, Limit otherwise) { return asked != 0 ? Limit{asked, true} : otherwise; };
  const Limits limits{.cpus = choose(request.cpus, defaults.cpus),
                      .memory_mb = choose(request.memory_mb, defaults.memory_mb),
                      .disk_gb = choose(request.disk_gb, defaults.disk_gb),
                      .processes = choose(request.max_processes, defaults.processes)};
  validate(limits);
  return limits;
}

}  // namespace berth
