#pragma once

#include <cstdint>

#include "base/time.h"
#include "protocol/agent_messages.h"

// What the agent says of the machine that it runs in. Each call reads a few small files.
namespace berth {

Health read_health(Duration agent_uptime);
Readiness read_readiness();
Stats read_stats();
std::uint64_t read_total_memory();

}  // namespace berth
