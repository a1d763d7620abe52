// Terminal: the answers to a program's questions. None of them repeats text that the program chose.

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/text.h"
#include "base/version.h"
#include "terminal/palette.h"
#include "terminal/sgr.h"
#include "terminal/terminal.h"

namespace berth::terminal {
namespace {

constexpr int mode_unknown = 0;
constexpr int mode_always_set = 3;
int mode_status(bool set) { return set ? 1 : 2; }

// There are no pixels, but programs divide by them.
constexpr int cell_width = 8;
constexpr int cell_height = 16;

std::string x_color(std::uint32_t rgb) {
  return fmt::format("rgb:{0:02x}{0:02x}/{1:02x}{1:02x}/{2:02x}{2:02x}", rgb >> 16U, (rgb >> 8U) & 255U, rgb & 255U);
}

}  // namespace

int Terminal::private_mode_status(int number) const {
  const Modes& modes = screen_.modes();
  if (const auto* known = std::ranges::find(switches, number, &Switch::number); known != switches.end()) {
    return mode_status(modes.*known->state);
  }
  if (std::ranges::count(mouse_trackings, number) > 0) return mode_status(modes.mouse_tracking == number);
  if (std::ranges::count(mouse_encodings, number) > 0) return mode_status(modes.mouse_encoding == number);
  if (number == 47 || number == 1047 || number == 1049) return mode_status(screen_.shows_alternate());
  if (number == 2026) return mode_status(false);
  return number == 2027 ? mode_always_set : mode_unknown;
}

void Terminal::answer_csi(const Sequence& sequence) {
  const Modes& modes = screen_.modes();
  const auto [cols, rows] = screen_.size();
  const int row = screen_.cursor().row + 1 - (modes.origin ? screen_.top_margin() : 0);
  const int col = screen_.cursor().col + 1;
  std::string name{sequence.prefix, sequence.intermediate, sequence.final};
  std::erase(name, '\0');
  const auto asks = [&](std::string_view wanted, int number) { return name == wanted && sequence[0] == number; };

  if (asks("n", 5)) reply("\x1b[0n");
  if (asks("n", 6)) reply(fmt::format("\x1b[{};{}R", row, col));
  if (asks("?n", 6)) reply(fmt::format("\x1b[?{};{}R", row, col));
  if (asks("?n", 996)) reply("\x1b[?997;1n");
  if (asks("c", 0)) reply("\x1b[?62;22c");
  if (asks(">c", 0)) reply("\x1b[>1;10;0c");
  if (asks("=c", 0)) reply("\x1bP!|00000000\x1b\\");
  if (asks(">q", 0)) reply(fmt::format("\x1bP>|berth({})\x1b\\", version()));
  if (asks("?u", 0)) reply(fmt::format("\x1b[?{}u", modes.kitty_keyboard));
  if (asks("?m", 4)) reply(fmt::format("\x1b[>4;{}m", modes.modify_other_keys));
  if (asks("t", 14)) reply(fmt::format("\x1b[4;{};{}t", rows * cell_height, cols * cell_width));
  if (asks("t", 16)) reply(fmt::format("\x1b[6;{};{}t", cell_height, cell_width));
  if (asks("t", 18)) reply(fmt::format("\x1b[8;{};{}t", rows, cols));
  if (name == "?$p") reply(fmt::format("\x1b[?{};{}$y", sequence[0], private_mode_status(sequence[0])));
  if (name == "$p") {
    const bool known = sequence[0] == 4 || sequence[0] == 20;
    const int status = known ? mode_status(sequence[0] == 4 ? modes.insert : modes.newline) : mode_unknown;
    reply(fmt::format("\x1b[{};{}$y", sequence[0], status));
  }
}

void Terminal::answer_colors(int command, std::string_view arguments) {
  while (command == 4 && !arguments.empty()) {
    const auto [index, rest] = cut(arguments, ';');
    const auto number = parse_number<std::uint8_t>(index);
    if (number && cut(rest, ';').first == "?") {
      reply(fmt::format("\x1b]4;{};{}\x1b\\", *number, x_color(palette_color(*number))));
    }
    arguments = cut(rest, ';').second;
  }
  // Each further argument is for the next colour: foreground, background, cursor.
  for (; command >= 10 && command <= 12 && !arguments.empty(); ++command, arguments = cut(arguments, ';').second) {
    if (cut(arguments, ';').first != "?") continue;
    reply(fmt::format("\x1b]{};{}\x1b\\", command, x_color(command == 11 ? usual_background : usual_foreground)));
  }
}

void Terminal::on_dcs(std::string_view text) {
  if (text.starts_with("+q")) return reply("\x1bP0+r\x1b\\");
  if (!text.starts_with("$q")) return;
  std::string setting;
  if (text == "$qm") setting = sgr_parameters(screen_, screen_.cursor().pen) + "m";
  if (text == "$qr") setting = fmt::format("{};{}r", screen_.top_margin() + 1, screen_.bottom_margin() + 1);
  if (text == "$q q") setting = fmt::format("{} q", screen_.modes().cursor_style);
  reply(fmt::format("\x1bP{:d}$r{}\x1b\\", !setting.empty(), setting));
}

}  // namespace berth::terminal
