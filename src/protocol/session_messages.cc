#include "protocol/session_messages.h"

#include "protocol/codec.h"

namespace berth {

BOOST_DESCRIBE_ENUM(Ending, exited, signaled, not_found, not_executable, not_started)
BOOST_DESCRIBE_ENUM(StopCause, none, requested, timeout, abandoned, shutdown)
BOOST_DESCRIBE_ENUM(Fault, failed, invalid, unauthorized, forbidden, not_found, conflict, too_large, stalled, timed_out,
                    unavailable, disconnected)

std::string_view name_of(StopCause cause) { return boost::describe::enum_to_string(cause, ""); }

BOOST_DESCRIBE_STRUCT(TerminalSize, (), (cols, rows))
BOOST_DESCRIBE_STRUCT(Command, (), (argv, env, cwd, user, terminal, input, merge_output, detached, timeout_ms))
BERTH_MESSAGE(Outcome, ending, code, signal, stopped, forced, output_cut, error, ended_at)

BERTH_MESSAGE(OpenRequest, start, epoch, position, controller, input_position)
BERTH_MESSAGE(Attached, pid, started_at, window, log_end, running)
BOOST_DESCRIBE_STRUCT(Epoch, (), (id, age_ms))
BERTH_MESSAGE(Refusal, fault, error, epoch)
BERTH_MESSAGE(SessionInfo, key, id, sandbox, argv, terminal, detached, pid, started_at, outcome)
BERTH_JSON(std::vector<SessionInfo>)

BOOST_DESCRIBE_STRUCT(LogBounds, (), (begin, end))
BOOST_DESCRIBE_STRUCT(Controller, (), (id, frames_taken, acknowledged, left_at))
BOOST_DESCRIBE_STRUCT(PendingInput, (), (bytes, ended))
BOOST_DESCRIBE_STRUCT(StopRequest, (), (cause, kill_at, forced))
BERTH_MESSAGE(SessionRecord, version, key, command, created_at, timeout_at, pid, tree_mark, wait_status, stop, outcome,
              log, controller, input)

}  // namespace berth
