#include "terminal/sgr.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace berth::terminal {
namespace {

using Kind = Color::Kind;

struct Attribute {
  int on;
  int off;
  std::uint16_t bit;
};

constexpr std::array<Attribute, 8> attributes{{{1, 22, Pen::bold},
                                               {2, 22, Pen::faint},
                                               {3, 23, Pen::italic},
                                               {5, 25, Pen::blink},
                                               {7, 27, Pen::inverse},
                                               {8, 28, Pen::invisible},
                                               {9, 29, Pen::struck},
                                               {53, 55, Pen::overlined}}};

// Reads 5;N or 2;R;G;B after `at`, and leaves that at their end. With colons, a colour space may come before R.
Color read_color(const Sequence& sgr, int& at, Color otherwise) {
  const auto byte = [&](int index) { return static_cast<std::uint32_t>(std::min(sgr[index], 255)); };
  const int form = sgr[++at];
  if (form == 5) return Color::of(Kind::palette, byte(++at));
  if (form != 2) return otherwise;
  if (sgr.follows_colon(at) && sgr.follows_colon(at + 3) && sgr.follows_colon(at + 4)) ++at;
  at += 3;
  return Color::of(Kind::rgb, (byte(at - 2) << 16U) | (byte(at - 1) << 8U) | byte(at));
}

void set_underline(Pen& pen, int style) {
  pen.attributes = (pen.attributes & ~Pen::underline_mask) | ((style <= 5 ? style : 1) * Pen::underline_unit);
}

void set_underline_color(Screen& screen, Color color) {
  if (color.bits == screen.extra(screen.pen()).underline_color) return;
  screen.set_extra({color.bits, screen.extra(screen.pen()).link});
}

void apply_simple_code(int code, Pen& pen) {
  if (code % 10 < 8) {
    const int index = (code % 10) + (code >= 90 ? 8 : 0);
    if (code / 10 == 3 || code / 10 == 9) return void(pen.foreground = Color::of(Kind::basic, index));
    if (code / 10 == 4 || code / 10 == 10) return void(pen.background = Color::of(Kind::basic, index));
  }
  for (const auto& [on, off, bit] : attributes) {
    if (code == on) pen.attributes |= bit;
    if (code == off) pen.attributes &= ~bit;
  }
}

// `base` is 30 for the foreground, 40 for the background and 50 for the underline.
void write_color(Color color, std::uint32_t base, std::string& text) {
  const std::uint32_t value = color.value();
  const auto out = std::back_inserter(text);
  switch (color.kind()) {
    case Kind::usual: break;
    case Kind::basic: fmt::format_to(out, ";{}", value < 8 ? base + value : base + 52 + value); break;
    case Kind::palette: fmt::format_to(out, ";{};5;{}", base + 8, value); break;
    case Kind::rgb: fmt::format_to(out, ";{};2;{};{};{}", base + 8, value >> 16U, (value >> 8U) & 255U, value & 255U);
  }
}

}  // namespace

void apply_sgr(const Sequence& sequence, Screen& screen) {
  Pen& pen = screen.pen();
  if (sequence.count <= 1 && sequence[0] == 0 && pen.extra == 0) return void(pen = {});
  for (int at = 0; at < std::max(sequence.count, 1); ++at) {
    switch (const int code = sequence[at]) {
      case 0:
        pen = {.extra = pen.extra};  // A link goes on.
        if (pen.extra != 0) set_underline_color(screen, {});
        break;
      case 4: set_underline(pen, sequence.follows_colon(at + 1) ? sequence[at + 1] : 1); break;
      case 21: set_underline(pen, 2); break;
      case 24: set_underline(pen, 0); break;
      case 38: pen.foreground = read_color(sequence, at, pen.foreground); break;
      case 39: pen.foreground = {}; break;
      case 48: pen.background = read_color(sequence, at, pen.background); break;
      case 49: pen.background = {}; break;
      case 58: set_underline_color(screen, read_color(sequence, at, {})); break;
      case 59: set_underline_color(screen, {}); break;
      default: apply_simple_code(code, pen); break;
    }
    while (sequence.follows_colon(at + 1)) ++at;
  }
}

std::string sgr_parameters(const Screen& screen, Pen pen) {
  std::string text = "0";
  for (const Attribute& attribute : attributes) {
    if ((pen.attributes & attribute.bit) != 0) text += fmt::format(";{}", attribute.on);
  }
  if (pen.underline() > 0) text += pen.underline() == 1 ? ";4" : fmt::format(";4:{}", pen.underline());
  write_color(pen.foreground, 30, text);
  write_color(pen.background, 40, text);
  write_color({screen.extra(pen).underline_color}, 50, text);
  return text;
}

}  // namespace berth::terminal
