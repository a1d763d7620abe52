#pragma once

#include "agent/session_table.h"
#include "net/exchange.h"

namespace berth {

// GET /sessions/KEY/screen
Task<> serve_screen(std::shared_ptr<Session> session, Exchange& exchange);

// POST /sessions/KEY/drive: writes to a terminal, and waits for a condition.
Task<> serve_drive(std::shared_ptr<Session> session, Exchange& exchange);

}  // namespace berth
