#pragma once

#include "attach/attachment.h"
#include "net/exchange.h"

// The routes that the agent and the daemon both serve. Their clients cannot resume, so one that hangs up ends its
// command.
namespace berth {

// A buffered exec keeps this much of each of stdout and stderr.
inline constexpr size_t buffered_output_limit = size_t{4} << 20;

// It stops a command that has printed this much, since that one may never end, and so never be answered.
inline constexpr size_t buffered_runaway_limit = size_t{1} << 30;

Task<> serve_exec(Exchange& exchange, SessionDialer dial);
Task<> serve_shell(Loop& loop, Exchange& exchange, SessionDialer dial);

}  // namespace berth
