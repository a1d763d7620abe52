#pragma once

#include "daemon/api/found_session.h"

namespace berth {

enum class Awaited : std::uint8_t { agent, userdata, bootstrap };

// From ?wait=. Fails if that names anything else.
Awaited parse_awaited(const std::string& word);

// Returns when a new sandbox has got that far, and fails if it will not. The key is empty if it has no user data.
Task<> await_readiness(FoundSession userdata, Awaited awaited, Time deadline, ReportPhase report);

}  // namespace berth
