#pragma once

#include "protocol/codec.h"
#include "protocol/daemon_messages.h"
#include "session/command.h"

// The fields of types that are part of several files' messages.

namespace berth {

BOOST_DESCRIBE_ENUM(Ending, exited, signaled, not_found, not_executable, not_started)
BOOST_DESCRIBE_ENUM(StopCause, none, requested, timeout, abandoned, shutdown)
BOOST_DESCRIBE_ENUM(SandboxStatus, creating, running, paused, suspended, stopped, removing, error)
BOOST_DESCRIBE_STRUCT(Forward, (), (host_port, guest_port, proto, error))
BOOST_DESCRIBE_STRUCT(Mount, (), (host, guest, read_only))
BOOST_DESCRIBE_STRUCT(SecretUse, (), (name, env, path))
BOOST_DESCRIBE_STRUCT(Outcome, (), (ending, code, signal, stopped, forced, output_cut, error, ended_at))

}  // namespace berth
