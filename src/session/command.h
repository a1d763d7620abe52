#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "terminal/size.h"

namespace berth {

using Environment = std::map<std::string, std::string>;

// What a session runs. No shell is involved.
struct Command {
  std::vector<std::string> argv;  // If empty, the user's login shell.
  Environment env;
  std::string cwd;   // If empty, the sandbox's working folder, else the user's home. "~" is that home.
  std::string user;  // USER[:GROUP], by name or number. If empty, the sandbox's default user; "." is the agent's own.
  std::optional<TerminalSize> terminal;  // Without one, stdout and stderr are pipes.
  bool input = false;           // Whether stdin is a pipe rather than /dev/null. A terminal always takes input.
  bool merge_output = false;    // Stderr is the pipe of stdout, so that their order is kept.
  bool detached = false;        // Runs on with nobody attached, and never waits for a reader.
  std::int64_t timeout_ms = 0;  // 0 is none.

  std::string name;  // If it has one, no other that runs in the machine has the same.

  bool operator==(const Command&) const = default;
};

// These fail with the name of what is wrong.
TerminalSize checked_size(int cols, int rows);
void validate(const Command& command);
void validate(const Environment& environment);

enum class Ending : std::uint8_t {
  exited,
  signaled,
  not_found,       // There is no such program.
  not_executable,  // There is, but it cannot be run.
  not_started,     // Anything else kept it from starting, such as a missing user or folder.
};

// Why berth ended a command. The first cause wins.
enum class StopCause : std::uint8_t { none, requested, timeout, abandoned, shutdown };

struct Outcome {
  Ending ending = Ending::exited;
  int code = 0;    // If it exited.
  int signal = 0;  // If it was signaled.
  StopCause stopped = StopCause::none;
  bool forced = false;      // Part of the tree outlived the grace after SIGTERM, and got SIGKILL.
  bool output_cut = false;  // A background job was still printing when the log was closed.
  std::string error;        // If it did not start.
  std::int64_t ended_at = 0;

  [[nodiscard]] bool started() const { return ending == Ending::exited || ending == Ending::signaled; }
  bool operator==(const Outcome&) const = default;
};

// As a shell would give it: 128+N for signal N, 124 for a timeout, and 125, 126 or 127 if it did not start.
int exit_status(const Outcome& outcome);

}  // namespace berth
