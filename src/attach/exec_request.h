#pragma once

#include "net/url.h"
#include "protocol/agent_messages.h"

// The translation between the /exec and /shell wire formats and a session. No I/O.
namespace berth {

// Both fail with Fault::invalid.
Command exec_command(const Query& query);
Command shell_command(const Query& query);

// Fills in how the command ended, or why it did not start.
void describe_outcome(const Outcome& outcome, ExecMessage& message);

}  // namespace berth
