#pragma once

#include "agent/session_table.h"
#include "net/connection.h"

namespace berth {

// The agent's side of the session protocol, on one connection.
Task<> serve_session(SessionTable& sessions, std::string key, Connection& connection);

}  // namespace berth
