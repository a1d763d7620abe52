#include "protocol/socket_messages.h"

#include "base/time.h"
#include "protocol/codec.h"

namespace berth {

BOOST_DESCRIBE_STRUCT(OrchestratorScreen, (), (rows, cols, text, cursor_row, cursor_col, scrollback_tail))
BERTH_MESSAGE(OrchestratorFrame, type, session_id, id, role, can_write, timestamp, screen, prompt_detected, prompt_text,
              confidence, message, exit_code, text, rows, cols, signal)
BOOST_DESCRIBE_STRUCT(PtyMember, (), (client_id, role))
BOOST_DESCRIBE_STRUCT(PtySession, (), (instance_id, session_id, current_sequence))
BOOST_DESCRIBE_STRUCT(PtyServer, (), (name, version))
BOOST_DESCRIBE_STRUCT(PtySize, (), (cols, rows))
BOOST_DESCRIBE_STRUCT(PtyPayload, (),
                      (data, cols, rows, terminal_size, client_id, role, members, exit_code, reason, code, message,
                       binding_version, supported_operations, session, server_info))
BERTH_MESSAGE(PtyFrame, op, seq, ts, payload)

OrchestratorFrame session_start(const std::string& session_id, bool controls) {
  return {.type = "session_start", .session_id = session_id, .role = role_name(controls), .can_write = controls};
}

std::vector<OrchestratorFrame> ScreenFrames::frames_for(const Snapshot& snapshot) {
  const std::optional<Snapshot> last = std::exchange(last_, snapshot);
  if (last && last->version == snapshot.version) return {};
  std::vector<OrchestratorFrame> frames{
      {.type = "screen_update",
       .timestamp = unix_ms(),
       .screen = OrchestratorScreen{snapshot.rows, snapshot.cols, snapshot.text, snapshot.cursor.row,
                                    snapshot.cursor.col, snapshot.scrollback_tail},
       .prompt_detected = snapshot.prompt_detected,
       .prompt_text = snapshot.prompt_text}};
  if (snapshot.attention_seq > (last ? last->attention_seq : UINT64_MAX)) {
    frames.push_back({.type = "attention", .message = snapshot.notification});
  }
  const bool same_prompt =
      last && last->prompt_detected && last->input_seq == snapshot.input_seq && last->text == snapshot.text;
  if (snapshot.prompt_detected && !same_prompt) {
    frames.push_back(
        {.type = "prompt_detected", .prompt_text = snapshot.prompt_text, .confidence = snapshot.confidence});
  }
  if (snapshot.exit_code) frames.push_back({.type = "session_end", .exit_code = snapshot.exit_code});
  for (OrchestratorFrame& frame : frames) frame.session_id = snapshot.session_id;
  return frames;
}

bool asks_for_control(std::string_view role) {
  if (!role.empty() && role != "observer" && role != "controller")
    fail(Fault::invalid, "role is observer or controller");
  return role == "controller";
}

}  // namespace berth
