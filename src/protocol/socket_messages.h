#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "protocol/terminal_messages.h"

// The frames of the two WebSockets of a terminal session.

namespace berth {

struct OrchestratorScreen {
  int rows = 0;
  int cols = 0;
  std::string text;
  int cursor_row = 0;
  int cursor_col = 0;
  std::string scrollback_tail;
};

// Either way.
struct OrchestratorFrame {
  std::string type;
  std::optional<std::string> session_id;
  std::optional<std::string> id;
  std::optional<std::string> role;
  std::optional<bool> can_write;
  std::optional<std::int64_t> timestamp;
  std::optional<OrchestratorScreen> screen;
  std::optional<bool> prompt_detected;
  std::optional<std::string> prompt_text;
  std::optional<double> confidence;
  std::optional<std::string> message;
  std::optional<int> exit_code;
  std::optional<std::string> text;
  std::optional<int> rows;
  std::optional<int> cols;
  std::optional<std::string> signal;
};

OrchestratorFrame session_start(const std::string& session_id, bool controls);

// Turns a session's snapshots into frames for one orchestrator.
class ScreenFrames {
 public:
  // The pause between two, so that a flood costs little.
  static constexpr std::chrono::milliseconds interval{50};

  // For the next snapshot that differs. The first is met at once.
  [[nodiscard]] DriveRequest request() const { return {.until = {.changed_since = last_ ? last_->version : 0}}; }
  std::vector<OrchestratorFrame> frames_for(const Snapshot& snapshot);

 private:
  std::optional<Snapshot> last_;
};

struct PtyMember {
  std::string client_id;
  std::string role;
};

struct PtySession {
  std::string instance_id;
  std::string session_id;
  std::uint64_t current_sequence = 0;
};

struct PtyServer {
  std::string name = "berth";
  std::string version;
};

struct PtySize {
  int cols = 0;
  int rows = 0;
};

struct PtyPayload {
  std::optional<std::string> data;
  std::optional<int> cols;
  std::optional<int> rows;
  std::optional<PtySize> terminal_size;
  std::optional<std::string> client_id;
  std::optional<std::string> role;
  std::optional<std::vector<PtyMember>> members;
  std::optional<int> exit_code;
  std::optional<std::string> reason;
  std::optional<std::string> code;
  std::optional<std::string> message;
  std::optional<std::string> binding_version;
  std::optional<std::vector<std::string>> supported_operations;
  std::optional<PtySession> session;
  std::optional<PtyServer> server_info;
};

struct PtyFrame {
  std::string op;
  std::uint64_t seq = 0;
  std::string ts;
  PtyPayload payload;
};

constexpr const char* role_name(bool controls) { return controls ? "controller" : "observer"; }
// Whether it is "controller". Fails unless it is that, "observer" or empty.
bool asks_for_control(std::string_view role);

}  // namespace berth
