#include "cli/terminal.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>

#include "base/process.h"

namespace berth {

std::optional<TerminalSize> own_terminal_size() {
  for (const int fd : {STDOUT_FILENO, STDIN_FILENO, STDERR_FILENO}) {
    winsize window{};
    if (::ioctl(fd, TIOCGWINSZ, &window) < 0 || window.ws_col == 0 || window.ws_row == 0) continue;
    return TerminalSize{std::min(window.ws_col, TerminalSize::largest), std::min(window.ws_row, TerminalSize::largest)};
  }
  return std::nullopt;
}

void give_terminal(Command& command) {
  const auto size = own_terminal_size();
  command.terminal = size.value_or(TerminalSize{});
  if (!size) return;
  for (const char* name : {"TERM", "COLORTERM"}) {
    if (const auto value = environment_variable(name)) command.env.try_emplace(name, *value);
  }
}

RawMode::RawMode() {
  termios modes{};
  if (::tcgetattr(STDIN_FILENO, &modes) < 0) return;
  saved_ = modes;
  ::cfmakeraw(&modes);
  ::tcsetattr(STDIN_FILENO, TCSANOW, &modes);
}

RawMode::~RawMode() {
  if (saved_) ::tcsetattr(STDIN_FILENO, TCSANOW, &*saved_);
}

}  // namespace berth
