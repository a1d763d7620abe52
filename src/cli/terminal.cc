#include "cli/terminal.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include "base/error.h"
#include "base/process.h"

namespace berth {

namespace {

std::string switch_off(terminal::Modes modes) {
  std::string undo = std::exchange(modes.application_keypad, false) ? "\x1b>" : "";
  for (const auto& [number, state] : terminal::switches) {
    if (modes.*state != terminal::Modes{}.*state) undo += fmt::format("\x1b[?{}{}", number, modes.*state ? 'l' : 'h');
  }
  for (const int number : {modes.mouse_tracking, modes.mouse_encoding}) {
    if (number != 0) undo += fmt::format("\x1b[?{}l", number);
  }
  if (modes.insert || modes.newline) undo += "\x1b[4;20l";
  if (modes.cursor_style != 0) undo += "\x1b[0 q";
  if (modes.modify_other_keys != 0) undo += "\x1b[>4m";
  return undo;
}

}  // namespace

std::optional<TerminalSize> own_terminal_size() {
  for (const int fd : {STDOUT_FILENO, STDIN_FILENO, STDERR_FILENO}) {
    winsize window{};
    if (::ioctl(fd, TIOCGWINSZ, &window) < 0 || window.ws_col == 0 || window.ws_row == 0) continue;
    return TerminalSize::nearest(window.ws_col, window.ws_row);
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

std::string DrawnScreen::put_back() {
  std::string undo;
  const auto put = [&](std::string_view sequence) {
    model_.feed(sequence);
    undo += sequence;
  };
  if (model_.holds_frame()) put("\x1b[?2026l");
  const terminal::Screen& screen = model_.screen();
  const terminal::Modes& modes = screen.modes();
  // Each of the two screens has a stack of its own.
  const auto pop_keyboard = [&] {
    if (const size_t pushed = screen.page().keyboard_stack.size() - 1) put(fmt::format("\x1b[<{}u", pushed));
    if (modes.kitty_keyboard != 0) put("\x1b[=0u");
  };
  pop_keyboard();
  if (screen.shows_alternate()) put("\x1b[?1049l");
  pop_keyboard();

  const terminal::Point place = screen.cursor().place();
  if (screen.top_margin() > 0 || screen.bottom_margin() < screen.size().rows - 1) put("\x1b[r");
  put(switch_off(modes));
  if (screen.cursor().pen != terminal::Pen{}) put("\x1b[m\x1b]8;;\x1b\\");
  if (screen.cursor().charset != 0 || screen.cursor().charsets[0] != 'B') put("\x0f\x1b(B");
  if (screen.cursor().place() != place) put(fmt::format("\x1b[{};{}H", place.row + 1, place.col + 1));
  return undo;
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
