#include "session/command.h"

#include "base/error.h"
#include "base/units.h"

namespace berth {
namespace {

void refuse_nul(std::string_view what, const std::string& text) {
  if (text.find('\0') != std::string::npos) fail(Fault::invalid, "{} holds a NUL byte", what);
}

}  // namespace

void validate(const Environment& environment) {
  for (const auto& [name, value] : environment) {
    refuse_nul("a variable's name", name);
    if (name.empty() || name.find('=') != std::string::npos) {
      fail(Fault::invalid, "\"{}\" is not a name for a variable", name);
    }
    refuse_nul("the variable " + name, value);
  }
}

TerminalSize checked_size(int cols, int rows) {
  const TerminalSize size = TerminalSize::nearest(cols, rows);
  if (size.cols != cols || size.rows != rows) {
    fail(Fault::invalid, "a terminal has 1 to {} columns and rows, and at most {} cells", TerminalSize::largest,
         TerminalSize::most_cells);
  }
  return size;
}

void validate(const Command& command) {
  for (const std::string& argument : command.argv) refuse_nul("an argument", argument);
  refuse_nul("the folder", command.cwd);
  refuse_nul("the user", command.user);
  validate(command.env);
  constexpr std::string_view allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-";
  if (command.name.size() > 63 || command.name.find_first_not_of(allowed) != std::string::npos) {
    fail(Fault::invalid, "a session's name is up to 63 letters, digits, dots, dashes and underscores");
  }
  if (command.terminal) checked_size(command.terminal->cols, command.terminal->rows);
  if (command.timeout_ms < 0 || command.timeout_ms > longest_duration.count()) {
    fail(Fault::invalid, "a timeout is between zero and ten years");
  }
}

int exit_status(const Outcome& outcome) {
  if (outcome.stopped == StopCause::timeout) return 124;
  switch (outcome.ending) {
    case Ending::exited: return outcome.code;
    case Ending::signaled: return 128 + outcome.signal;
    case Ending::not_found: return 127;
    case Ending::not_executable: return 126;
    case Ending::not_started: break;
  }
  return 125;
}

}  // namespace berth
