#pragma once

#include <string>

#include "client/client.h"

namespace berth {

inline constexpr const char* session_help = "The session's id, enough of its start, or SANDBOX/SESSION_NAME";

// The id of the session that the user means. A whole id is taken as it is, which spares a request.
Task<std::string> choose_session(Client& client, std::string given);

}  // namespace berth
