#pragma once

#include "attach/attachment.h"

namespace berth {

// The line protocol: a JSON object a line, each way. A client that hangs up ends its command.
Task<> serve_lines(Connection& connection, SessionDialer dial);

}  // namespace berth
