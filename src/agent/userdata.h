#pragma once

#include "agent/session_table.h"
#include "net/exchange.h"

namespace berth {

// Starts the script in the body, as the session that ?key= names. It first forgets any readiness that came with the
// image.
Task<> serve_userdata(Loop& loop, SessionTable& sessions, Exchange& exchange);

}  // namespace berth
