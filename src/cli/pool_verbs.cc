// berth pool.

#include "base/units.h"
#include "cli/output.h"
#include "cli/verb.h"

namespace berth {
namespace {

template <auto ask>
Task<int> show_pools(Invocation& call) {
  call.takes_json();
  call.arguments.parse();
  const PoolStatus status = co_await (call.client().*ask)();
  Table table{{"IMAGE", "CPUS", "MEMORY", "DISK", "READY", "ERROR"}};
  for (const PoolInfo& pool : status.pools) {
    table.push_back({pool.image, std::to_string(pool.cpus), format_size(pool.memory_mb * mib),
                     format_size(pool.disk_gb * gib), fmt::format("{} of {}", pool.ready, pool.desired),
                     pool.error.value_or("")});
  }
  call.json() ? print_json(status) : print_table(table);
  co_return 0;
}

Task<int> drain_pools(Invocation& call) {
  call.takes_json();
  call.arguments.parse();
  const DrainReply reply = co_await call.client().drain_pools();
  if (call.json()) print_json(reply);
  co_return 0;
}

}  // namespace

std::vector<Verb> pool_verbs() {
  return {
      {"pool status", "Show the VMs that are started ahead of need", "berth pool status", show_pools<&Client::pools>},
      {"pool fill", "Wait until every pool is full", "berth pool fill", show_pools<&Client::fill_pools>},
      {"pool drain", "End the spare VMs, until the next fill", "berth pool drain", drain_pools},
  };
}

}  // namespace berth
