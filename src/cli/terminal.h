#pragma once

#include <termios.h>

#include <optional>

#include "session/command.h"
#include "terminal/terminal.h"

// The user's own terminal.
namespace berth {

// Nothing if there is none, or if it has no size.
std::optional<TerminalSize> own_terminal_size();

// Makes the command run in a terminal like ours.
void give_terminal(Command& command);

// Follows what a session has drawn on the user's terminal, so that its modes can be switched off again.
class DrawnScreen {
 public:
  explicit DrawnScreen(TerminalSize size) : model_(size, 0) {}
  void follow(std::string_view output) { model_.feed(output); }
  void resize(TerminalSize size) { model_.resize(size); }
  // Output that puts the terminal back, and keeps its text. Empty if the session left nothing switched on.
  std::string put_back();

 private:
  terminal::Terminal model_;
};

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
