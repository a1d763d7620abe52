#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/error.h"
#include "protocol/json.h"
#include "session/record.h"

// The JSON payloads of the session protocol. An `ended` frame holds an Outcome.
namespace berth {

inline constexpr std::string_view session_protocol = "berth-session.v1";

std::string_view name_of(StopCause cause);

// On what terms a client asks to control a terminal.
enum class Claim : std::uint8_t { if_free, takeover, if_still_mine };

// What a reader wants of the output. Only a terminal has keyframes.
enum class View : std::uint8_t {
  log,
  live,     // The log, and a keyframe whenever the reader falls far behind.
  replay,   // The log, a keyframe in place of what that has lost, and who is attached.
  archive,  // The log, which then never runs far ahead of this reader. It is not listed.
  none,
};

struct OpenRequest {
  std::optional<Command> start;      // Without one, the session must exist.
  std::optional<std::string> epoch;  // Start it only in this one.
  Position position = 0;
  std::string controller;  // Empty for an observer, which sends no input and slows nothing.
  std::uint64_t input_position = 0;
  Claim claim = Claim::if_free;
  std::string client;  // The name under which others see it.
  View view = View::log;
};

struct Attached {
  int pid = 0;
  std::int64_t started_at = 0;
  std::uint64_t window = 0;
  Position log_end = 0;
  bool running = false;
};

// A time in which an agent has forgotten no session that was started, unless it was released.
struct Epoch {
  std::string id;
  std::int64_t age_ms = 0;
};

struct Refusal {
  Fault fault = Fault::failed;
  std::string error;
  std::optional<Epoch> epoch;  // If the agent does not know the key.
};

struct ReaderInfo {
  std::string client;
  bool controls = false;
  std::uint64_t lag = 0;
};

struct SessionInfo {
  std::string key;
  std::string name;
  std::vector<std::string> argv;
  bool terminal = false;
  bool detached = false;
  int pid = 0;
  std::int64_t started_at = 0;
  std::optional<Outcome> outcome;
  Position log_end = 0;
  std::vector<ReaderInfo> readers;
  bool waiting_for_input = false;
  std::optional<std::string> title;
};

}  // namespace berth
