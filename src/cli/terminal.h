#pragma once

#include <termios.h>

#include <optional>

#include "session/command.h"

// The user's own terminal.
namespace berth {

// Nothing if there is none, or if it has no size.
std::optional<TerminalSize> own_terminal_size();

// Makes the command run in a terminal like ours.
void give_terminal(Command& command);

// While this lives, each key on stdin is passed on as it is typed. It does nothing unless stdin is a terminal.
class RawMode {
 public:
  RawMode();
  RawMode(const RawMode&) = delete;
  ~RawMode();

 private:
  std::optional<termios> saved_;
};

}  // namespace berth
