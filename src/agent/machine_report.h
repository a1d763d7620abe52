#pragma once

#include <cstdint>

#include "base/time.h"
#include "protocol/agent_messages.h"

// What the agent says of the machine that it runs in. Each call reads a few small files.
namespace berth {

inline constexpr const char* readiness_folder = "/var/lib/berth/readiness";
inline constexpr const char* userdata_mark = "/var/lib/berth/userdata-ran";

Health read_health(Duration agent_uptime);
Readiness read_readiness();
Stats read_stats();
std::uint64_t read_total_memory();

}  // namespace berth
