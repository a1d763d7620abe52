#include "describe.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "terminal/text.h"

namespace berth::test {

using namespace terminal;

namespace {

// The others count a cursor that waits to wrap as past the last column.
std::string describe_place(const Cursor& cursor) {
  return fmt::format("{} {}", cursor.row, cursor.col + (cursor.wraps_next ? 1 : 0));
}

std::string describe_style(Pen pen) {
  return fmt::format("{{{:x} {:x} {:x}}}", pen.foreground.bits, pen.background.bits, pen.attributes);
}

std::string describe_pen(const Screen& screen, Pen pen) {
  return fmt::format("{}<{:x} {}>", describe_style(pen), screen.extra(pen).underline_color, screen.extra(pen).link);
}

std::string describe_cursor(const Screen& screen, const Cursor& cursor) {
  return fmt::format("{} {} G{} of {}", describe_place(cursor), describe_pen(screen, cursor.pen), cursor.charset,
                     fmt::join(cursor.charsets, ""));
}

std::string describe_page(const Screen& screen, const Page& page) {
  std::string text = fmt::format("saved {} {}, keyboard {}\n", describe_cursor(screen, page.saved.value_or(Cursor{})),
                                 page.saved && page.saved_origin, page.keyboard_stack);
  for (int index = -page.grid.history(); index < screen.size().rows; ++index) {
    const Row& row = page.grid[index];
    Pen pen{};
    for (int col = 0; col < screen.size().cols; ++col) {
      const Cell cell = row.at(col);
      if (std::exchange(pen, cell.pen) != cell.pen) text += describe_pen(screen, pen);
      if (cell.is(Cell::cluster)) text += '+';
      cell.content == 0 ? void(text += "·") : append_cell(screen, cell, text);
    }
    text += row.wrapped ? "\\\n" : "|\n";
  }
  return text;
}

std::string broken_row_rule(const Screen& screen, const Row& row) {
  if (row.size() > screen.size().cols) return "a row is too long";
  if (row.at(0).is(Cell::tail)) return "a row begins with half a character";
  for (int col = 0; col < row.size(); ++col) {
    const Cell cell = row.at(col);
    if (cell.is(Cell::wide) != row.at(col + 1).is(Cell::tail)) return "a wide character has lost a half";
    if (cell.is(Cell::cluster) && screen.cluster(cell).size() > Screen::longest_cluster) return "a cluster is too long";
    if (screen.extra(cell.pen).link.size() > Extra::longest_link) return "a link is too long";
  }
  return "";
}

}  // namespace

std::string describe_text(const Screen& screen) {
  std::string text = describe_place(screen.cursor()) + "\n";
  for (int row = 0; row < screen.size().rows; ++row) text += row_text(screen, row) + "\n";
  return text;
}

std::string describe_screen(const Screen& screen) {
  const Modes& modes = screen.modes();
  std::string text =
      fmt::format("{} screen, cursor {}, modes {:d}{:d}{:d}{:d}{:d}{:d}{:d}{:d}\n",
                  screen.shows_alternate() ? "alternate" : "normal", describe_place(screen.cursor()),
                  modes.application_cursor, modes.application_keypad, modes.bracketed_paste, modes.insert, modes.origin,
                  modes.focus_reports, modes.autowrap, modes.mouse_tracking != 0);
  for (int row = 0; row < screen.size().rows; ++row) {
    Pen pen{};
    for (int col = 0; col < screen.size().cols; ++col) {
      Cell cell = screen.grid()[row].at(col);
      cell.pen.extra = 0;
      if (std::exchange(pen, cell.pen) != cell.pen) text += describe_style(pen);
      append_cell(screen, cell, text);
    }
    text += "|\n";
  }
  return text;
}

std::string describe_state(const Terminal& terminal) {
  const Screen& screen = terminal.screen();
  const Modes& modes = screen.modes();
  std::string text =
      fmt::format("title {}, folder {}\ncursor {}, margins {} {}\nmodes", terminal.title(), terminal.folder(),
                  describe_cursor(screen, screen.cursor()), screen.top_margin(), screen.bottom_margin());
  for (const Switch& mode : switches) text += modes.*mode.state ? fmt::format(" {}", mode.number) : "";
  text += fmt::format(", {} {} {} {} {} {} {}\ntabs", modes.insert, modes.newline, modes.mouse_tracking,
                      modes.mouse_encoding, modes.cursor_style, modes.modify_other_keys, modes.kitty_keyboard);
  for (int col = 1; col < screen.size().cols; ++col) text += screen.has_tab(col) ? fmt::format(" {}", col) : "";
  text += "\n" + describe_page(screen, screen.main_page());
  return screen.shows_alternate() ? text + describe_page(screen, screen.page()) : text;
}

std::string broken_rule(const Screen& screen) {
  const auto [cols, rows] = screen.size();
  const Cursor& cursor = screen.cursor();
  if (cursor.row < 0 || cursor.row >= rows || cursor.col < 0 || cursor.col >= cols) return "the cursor is outside";
  if (cursor.wraps_next && cursor.col != cols - 1) return "the cursor waits to wrap before the last column";
  if (screen.top_margin() > screen.bottom_margin() || screen.bottom_margin() >= rows) return "the margins are wrong";
  for (const Page* page : {&screen.main_page(), &screen.page()}) {
    if (page->grid.history() > Terminal::usual_history) return "the scrollback is too long";
    if (page->keyboard_stack.size() > Page::deepest_keyboard_stack) return "the keyboard stack is too deep";
    for (int row = -page->grid.history(); row < rows; ++row) {
      if (std::string rule = broken_row_rule(screen, page->grid[row]); !rule.empty()) return rule;
    }
  }
  return "";
}

}  // namespace berth::test
