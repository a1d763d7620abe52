#include "daemon/caps.h"

#include "base/error.h"

namespace berth {

Load require_within(const Caps& caps, Load others, std::int64_t cpus, std::int64_t memory_mb) {
  const auto require = [](std::string_view name, std::int64_t cap, std::int64_t wanted, std::string_view unit,
                          std::string_view fix) {
    if (cap == 0 || wanted <= cap) return;
    fail(Fault::invalid, "resource cap: {} is {}{}, and this would make {}{}; {}", name, cap, unit, wanted, unit, fix);
  };
  others.add(cpus, memory_mb);
  require("max_cpus_each", caps.cpus_each, cpus, "", "ask for fewer");
  require("max_memory_each", caps.memory_mb_each, memory_mb, " MiB", "ask for less");
  require("max_sandboxes", caps.sandboxes, others.sandboxes, "", "stop another");
  require("max_cpus_total", caps.cpus_total, others.cpus, "", "ask for fewer, or stop another sandbox");
  require("max_memory_total", caps.memory_mb_total, others.memory_mb, " MiB", "ask for less, or stop another sandbox");
  return others;
}

Limits lowered_to(const Caps& caps, Limits defaults) {
  for (const std::int64_t cap : {caps.cpus_each, caps.cpus_total}) {
    if (cap > 0) defaults.cpus = {std::min(cap, defaults.cpus.value > 0 ? defaults.cpus.value : 2), true};
  }
  for (const std::int64_t cap : {caps.memory_mb_each, caps.memory_mb_total}) {
    if (cap > 0) defaults.memory_mb.value = std::min(cap, defaults.memory_mb.value);
  }
  return defaults;
}

}  // namespace berth
