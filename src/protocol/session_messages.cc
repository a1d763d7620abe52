#include "protocol/session_messages.h"

#include "protocol/codec.h"
#include "protocol/described.h"
#include "protocol/transcript_messages.h"

namespace berth {

BOOST_DESCRIBE_ENUM(Fault, failed, invalid, unauthorized, forbidden, not_found, conflict, too_large, stalled, timed_out,
                    unavailable, disconnected)

std::string_view name_of(StopCause cause) { return boost::describe::enum_to_string(cause, ""); }

BOOST_DESCRIBE_STRUCT(TerminalSize, (), (cols, rows))
BOOST_DESCRIBE_STRUCT(Command, (), (argv, env, cwd, user, terminal, input, merge_output, detached, timeout_ms, name))
BERTH_JSON(Outcome)

BOOST_DESCRIBE_ENUM(Claim, if_free, takeover, if_still_mine)
BOOST_DESCRIBE_ENUM(View, log, live, replay, archive, none)
BOOST_DESCRIBE_STRUCT(ReaderInfo, (), (client, controls, lag))
BERTH_JSON(std::vector<ReaderInfo>)
BERTH_MESSAGE(OpenRequest, start, epoch, position, controller, input_position, claim, client, view)
BERTH_MESSAGE(Attached, pid, started_at, window, log_end, running)
BOOST_DESCRIBE_STRUCT(Epoch, (), (id, age_ms))
BERTH_MESSAGE(Refusal, fault, error, epoch)
BERTH_MESSAGE(SessionInfo, key, name, argv, terminal, detached, pid, started_at, outcome, log_end, readers,
              waiting_for_input, title)
BERTH_JSON(std::vector<SessionInfo>)

BERTH_MESSAGE(TranscriptRecord, version, sandbox_id, sandbox_name, session, orphaned_at, closed)
BOOST_DESCRIBE_STRUCT(TranscriptItem, (), (seq, ts, text, match))
BERTH_MESSAGE(TranscriptReply, session_id, items, more, incomplete)
BERTH_MESSAGE(Event, type, ts, sandbox, instance_id, session_id, text, exit_code)

BOOST_DESCRIBE_STRUCT(LogBounds, (), (begin, end))
BOOST_DESCRIBE_STRUCT(Controller, (), (id, frames_taken, acknowledged, left_at))
BOOST_DESCRIBE_STRUCT(PendingInput, (), (bytes, ended))
BOOST_DESCRIBE_STRUCT(StopRequest, (), (cause, kill_at, forced))
BERTH_MESSAGE(SessionRecord, version, key, command, created_at, timeout_at, pid, tree_mark, wait_status, stop, outcome,
              log, controller, input)

}  // namespace berth
