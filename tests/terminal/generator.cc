#include "generator.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/text.h"

namespace berth::test {
namespace {

using terminal::Screen;

// Where xterm.js or tmux depart from xterm, whose documentation decides.

bool never_differs(const Screen& /*screen*/) { return false; }

// Both keep a cursor that waits to wrap past the last column, where xterm keeps it on that column.
bool waits_to_wrap(const Screen& screen) { return screen.cursor().wraps_next; }

// In origin mode xterm.js adds the top margin to a relative move once more, and tmux leaves the cursor above new
// margins.
bool counts_from_margin(const Screen& screen) { return waits_to_wrap(screen) || screen.modes().origin; }

// tmux inserts and deletes rows outside the margins too. It also leaves the cursor in its column.
bool outside_margins(const Screen& screen) {
  const int row = screen.cursor().row;
  return waits_to_wrap(screen) || row < screen.top_margin() || row > screen.bottom_margin();
}

// xterm.js has margins and tabs for each screen and does not save origin mode, where xterm shares the two and does.
bool has_own_layout(const Screen& screen) {
  for (int col = 1; col < screen.size().cols; ++col) {
    if (screen.has_tab(col) != (col % 8 == 0)) return true;
  }
  return counts_from_margin(screen) || screen.top_margin() > 0 || screen.bottom_margin() < screen.size().rows - 1;
}

// Neither saves or restores the cursor as xterm does when asked for the screen that is shown already.
bool cannot_enter(const Screen& screen) { return has_own_layout(screen) || screen.shows_alternate(); }
bool cannot_leave(const Screen& screen) { return has_own_layout(screen) || !screen.shows_alternate(); }

// xterm.js throws when it erases up to the last cell of the screen.
bool in_last_column(const Screen& screen) { return screen.cursor().col == screen.size().cols - 1; }

// tmux backs into a row that has wrapped, which xterm does only in reverse-wrap mode.
bool in_first_column(const Screen& screen) { return waits_to_wrap(screen) || screen.cursor().col == 0; }

struct Step {
  // ^ is ESC. After %: t is text, r a row, c a column, n a count, b a byte, s is h or l, and m a parameter of SGR.
  std::string_view pattern;
  Audience widest = Audience::tmux;
  bool (*differs)(const Screen&) = waits_to_wrap;
};

constexpr auto any_step = std::to_array<Step>({
    {"%t", Audience::tmux, never_differs},
    {"%t%t", Audience::tmux, never_differs},
    {"%t%t%t%t", Audience::tmux, never_differs},
    {"^[%mm%t", Audience::tmux, never_differs},
    {"^[%m;%mm", Audience::tmux, never_differs},
    {"\r", Audience::tmux, never_differs},
    {"\r\n", Audience::tmux, never_differs},
    {"^[%r;%cH", Audience::tmux, never_differs},
    {"^[%r;%cf", Audience::tmux, never_differs},
    {"\n"},
    {"\b", Audience::tmux, in_first_column},
    {"\t"},
    {"^D"},
    {"^E"},
    {"^M"},
    {"^H"},
    {"^[g"},
    {"^[3g"},
    {"^[%nZ"},
    {"^[%nI", Audience::xterm_js},  // tmux lacks it.
    {"^[%nA", Audience::tmux, counts_from_margin},
    {"^[%nB", Audience::tmux, counts_from_margin},
    {"^[%nC", Audience::tmux, counts_from_margin},
    {"^[%nD", Audience::tmux, counts_from_margin},
    {"^[%nE", Audience::tmux, counts_from_margin},
    {"^[%nF", Audience::tmux, counts_from_margin},
    {"^[%cG", Audience::tmux, counts_from_margin},
    {"^[%c`", Audience::tmux, counts_from_margin},
    {"^[%rd"},
    {"^[%na", Audience::xterm_js, counts_from_margin},  // tmux lacks these two.
    {"^[%ne", Audience::xterm_js, counts_from_margin},
    {"^[J"},
    {"^[1J", Audience::tmux, in_last_column},
    {"^[2J"},
    {"^[3J"},
    {"^[K"},
    {"^[1K"},
    {"^[2K"},
    {"^[%nX"},
    {"^[@"},
    {"^[%n@", Audience::xterm_js},  // tmux leaves old text in a gap that is wider than what it moves.
    {"^[%nP"},
    {"^[%nL\r", Audience::tmux, outside_margins},
    {"^[%nM\r", Audience::tmux, outside_margins},
    {"^[%nL", Audience::xterm_js},
    {"^[%nM", Audience::xterm_js},
    {"^[%nS"},
    {"^[m^[%nT"},  // xterm.js ignores the background here.
    {"^[%r;%rr", Audience::tmux, counts_from_margin},
    {"^[%r;%rr", Audience::xterm_js},
    {"^[r"},
    {"\rx^[%nb"},
    {"^7^[%r;%cH^[31mx^8", Audience::tmux, counts_from_margin},  // In xterm.js a saved cursor scrolls with the text.
    {"^[s^[%r;%cHx^[u", Audience::tmux, counts_from_margin},
    {"\r^[4hinserted^[4l"},
    {"^[4h%t^[4l", Audience::xterm_js},  // tmux does not insert the character that wraps.
    {"^[?7lwithout wrapping\r^[?7h"},    // Each differs from the other on wide characters and marks there.
    {"^[?6%s"},
    {"^[24m^[?1049h", Audience::tmux, cannot_enter},  // xterm.js does not save the style of an underline.
    {"^[?1049l", Audience::tmux, cannot_leave},
    {"^[?1%s^[?1000%s^[?1004%s^[?2004%s"},
    {"^(0lqqkx^(B", Audience::xterm_js},  // tmux's capture gives the letters.
    {"^)0\x0emqqj\x0f", Audience::xterm_js},
    {"^[m^[r^#8"},                   // xterm.js fills with the pen, and keeps the margins.
    {"^[%n @", Audience::xterm_js},  // tmux lacks these four.
    {"^[%n A", Audience::xterm_js},
    {"^[%n'}", Audience::xterm_js},
    {"^[%n'~", Audience::xterm_js},
    {"^]2;title %n\a"},
    {"^_skipped^\\"},
    {"^[1;2\x18"},
    // The others lack these, or save other things than xterm does.
    {"^7", Audience::model},
    {"^8", Audience::model},
    {"^[%nT", Audience::model},
    {"^[?1048%s", Audience::model},
    {"^[?7%s", Audience::model},
    {"^[?45%s", Audience::model},
    {"^[4%s", Audience::model},
    {"^[20%s", Audience::model},
    {"^[%nb", Audience::model},
    {"^(0", Audience::model},
    {"^(B^*0", Audience::model},
    {"^n", Audience::model},
    {"\x0f", Audience::model},
    {"^[!p", Audience::model},
    {"^[?5%s^[?25%s^[?66%s^[?1006%s^[%n q^[>4;%nm", Audience::model},
    {"^[>%nu", Audience::model},
    {"^[<u", Audience::model},
    {"^[58;5;%nm", Audience::model},
    {"^]8;;http://example.com/%n^\\", Audience::model},
    {"^]8;;\a", Audience::model},
    {"^]7;file:///%n\a", Audience::model},
    {"^[?2026h%t^[6n%t^[?2026l", Audience::model},
});

}  // namespace

std::string Generator::one_of(std::string_view words) {
  const std::vector<std::string_view> all = split(words, '|');
  return std::string(all[up_to(all.size() - 1)]);
}

std::string Generator::text() {
  if (up_to(3) > 0) return one_of("a|bc|def| |ghij k|lmnopqrs|tuvwxyz 0123456789|é|ßπ→");
  if (audience_ == Audience::model) {
    return one_of("日|本語|\u0301|\u200d|\ufe0f|❤|👩|👩\u200d💻|🏽|🇳|🇴|\u1100\u1161|\xff|\xe6\x97|\u0085");
  }
  return wide_ ? one_of("日|本語|한글|😀") : "e\u0301";
}

std::string Generator::rendition() {
  if (wide_ && audience_ != Audience::model) return "0";
  switch (up_to(5)) {
    case 0: return one_of("0|1|2|3|4|5|7|8|9|21|53|4:3|4:0|22|23|24|25|27|28|29|55|39|49");
    case 1: return one_of("3|4|9|10").append(std::to_string(up_to(7)));
    case 2: return expand(one_of("38;5;%b|48;5;%b|38:5:%b"));
    case 3: return expand(one_of("38;2;%b;%b;%b|48;2;%b;%b;%b|48:2::%b:%b:%b"));
    default: return "0";
  }
}

std::string Generator::expand(std::string_view pattern) {
  const auto [cols, rows] = model_.screen().size();
  const auto number = [&](int most) { return up_to(7) == 0 ? "" : std::to_string(up_to(most)); };
  std::string bytes;
  // tmux reads a bottom margin of 0 as the first row, and xterm as the last.
  for (size_t at = 0; at < pattern.size(); ++at) {
    if (pattern[at] != '%') {
      bytes += pattern[at] == '^' ? '\x1b' : pattern[at];
      continue;
    }
    switch (pattern[++at]) {
      case 'b': bytes += std::to_string(up_to(255)); break;
      case 'c': bytes += number(cols + 1); break;
      case 'm': bytes += rendition(); break;
      case 'n': bytes += number(up_to(4) == 0 ? cols - 1 : 3); break;
      case 'r': bytes += audience_ == Audience::tmux ? std::to_string(1 + up_to(rows)) : number(rows + 1); break;
      case 's': bytes += one_of("h|l"); break;
      default: bytes += text(); break;
    }
  }
  return bytes;
}

std::string Generator::step() {
  for (;;) {
    // The first few are the text that all the others act on.
    const Step& step = any_step.at(up_to(up_to(2) == 0 ? 4 : any_step.size() - 1));
    if (audience_ > step.widest || (audience_ != Audience::model && step.differs(model_.screen()))) continue;
    std::string bytes = expand(step.pattern);
    model_.feed(bytes);
    return bytes;
  }
}

std::vector<std::string> Generator::steps(int count) {
  std::vector<std::string> all(count);
  std::ranges::generate(all, [this] { return step(); });
  return all;
}

std::string Generator::output(int count) { return join(steps(count), ""); }

std::string Generator::garbage(int count) {
  std::string bytes;
  for (std::string& piece : steps(count)) {
    const int at = up_to(piece.size() - 1);
    switch (up_to(7)) {
      case 0: piece[at] = static_cast<char>(up_to(255)); break;
      case 1: piece.erase(at, 1); break;
      case 2: piece.insert(at, one_of("\x1b|\x1b[|\x1b]|\x1bP|;|:|?|\x1b[?47h|\x1b[?1047l|\x1b[?2026h")); break;
      case 3: piece.insert(piece.size() - 1, one_of("65535|2147483648|99999999999999999999")); break;
      default: break;
    }
    bytes += piece;
  }
  return bytes;
}

}  // namespace berth::test
