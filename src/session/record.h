#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "base/time.h"
#include "session/command.h"
#include "session/output_log.h"

namespace berth {

// Times here are milliseconds on the machine's steady clock, which one agent can hand to the next. 0 is none.
using SteadyMs = std::int64_t;
inline SteadyMs steady_ms(Time time) { return std::chrono::floor<Duration>(time.time_since_epoch()).count(); }
inline Time time_of(SteadyMs ms) { return ms == 0 ? never : Time(Duration(ms)); }

// The one client whose input counts, and whose pace a command that is not detached keeps to.
struct Controller {
  std::string id;
  std::uint64_t frames_taken = 0;
  Position acknowledged = 0;
  SteadyMs left_at = 0;
  bool operator==(const Controller&) const = default;
};

struct PendingInput {
  std::string bytes;  // Stdin that the command has not read yet.
  bool ended = false;
  bool operator==(const PendingInput&) const = default;
};

struct StopRequest {
  StopCause cause = StopCause::none;
  SteadyMs kill_at = 0;
  bool forced = false;
  bool operator==(const StopRequest&) const = default;
};

// All that a session is, but for its descriptors. It is plain data so that it can be written out and read back.
struct SessionRecord {
  static constexpr int current_version = 1;

  int version = current_version;
  std::string key;
  Command command;
  std::int64_t created_at = 0;
  SteadyMs timeout_at = 0;

  int pid = 0;
  std::uint64_t tree_mark = 0;
  std::optional<int> wait_status;  // Once set, the pid may be another process's.
  StopRequest stop;
  std::optional<Outcome> outcome;  // Once set, the log is complete.

  LogBounds log;
  Controller controller;
  PendingInput input;

  bool operator==(const SessionRecord&) const = default;
};

}  // namespace berth
