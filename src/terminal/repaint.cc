// Terminal: its state, written back out as escape sequences.

#include <fmt/format.h>

#include <algorithm>

#include "terminal/sgr.h"
#include "terminal/terminal.h"
#include "terminal/text.h"

namespace berth::terminal {
namespace {

class Painter {
 public:
  explicit Painter(const Screen& screen) : screen_(screen) {}

  std::string paint() && {
    page(screen_.main_page());
    if (screen_.shows_alternate()) {
      // The switch saves the cursor that the program will get back.
      cursor(screen_.main_page().saved.value_or(Cursor{}), screen_.main_page().grid, 0);
      put("\x1b[?1049h");
      charsets({});
      pen({});
      put("\x1b[2J");
      page(screen_.page());
    }
    tabs();
    if (screen_.top_margin() > 0 || screen_.bottom_margin() < screen_.size().rows - 1) {
      put("\x1b[{};{}r", screen_.top_margin() + 1, screen_.bottom_margin() + 1);
    }
    if (screen_.modes().origin) put("\x1b[?6h");
    cursor(screen_.cursor(), screen_.grid(), screen_.modes().origin ? screen_.top_margin() : 0);
    modes(screen_.modes());
    return std::move(out_);
  }

 private:
  template <class... Args>
  void put(fmt::format_string<Args...> format, Args&&... args) {
    fmt::format_to(std::back_inserter(out_), format, std::forward<Args>(args)...);
  }

  void pen(Pen wanted) {
    if (wanted == pen_) return;
    const std::string& link = screen_.extra(wanted).link;
    if (link != screen_.extra(pen_).link) put("\x1b]8;{}\x1b\\", link.empty() ? ";" : link);
    put("\x1b[{}m", sgr_parameters(screen_, wanted));
    pen_ = wanted;
  }

  void charsets(const Cursor& wanted) {
    for (int slot = 0; slot < 4; ++slot) {
      const char name = wanted.charsets.at(slot);
      if (std::exchange(charsets_.charsets.at(slot), name) != name) put("\x1b{:c}{}", '(' + slot, name);
    }
    constexpr std::array shifts{"\x0f", "\x0e", "\x1bn", "\x1bo"};
    if (std::exchange(charsets_.charset, wanted.charset) != wanted.charset) out_ += shifts.at(wanted.charset);
  }

  // Cells that hold nothing are erased or passed over, since a space is something.
  void cells(const Row& row, int from) {
    for (int col = from, at = from; col < row.size(); ++col) {
      const Cell cell = row.cells[col];
      if (cell == Cell{} || cell.is(Cell::tail)) continue;
      if (at != col) put("\x1b[{}G", col + 1);
      at = col;
      pen(cell.pen);
      if (cell.content != 0) {
        append_cell(screen_, cell, out_);
        at += cell.is(Cell::wide) ? 2 : 1;
      } else {
        while (row.at(col + 1) == cell) ++col;
        put("\x1b[{}X", col + 1 - at);
      }
    }
  }

  // Only writing past the last column can mark a row as wrapped, so each end is written and, if need be, erased.
  void wrap_after(const Row& row) {
    const int cols = screen_.size().cols;
    pen({});
    if (row.at(cols - 1).content == 0) put("\x1b[{}G ", cols);
    put(" \r\x1b[X");
  }

  void page(const Page& page) {
    put("\x1b[H");
    const int last = screen_.size().rows - 1;
    for (int index = -page.grid.history(); index <= last; ++index) {
      const Row& row = page.grid[index];
      cells(row, 0);
      if (index == last) break;
      if (row.wrapped) {
        wrap_after(row);
      } else {
        if (pen_.background != Color{}) pen({});
        put("\r\n");
      }
    }
    if (page.keyboard_stack.front() != 0) put("\x1b[={}u", page.keyboard_stack.front());
    for (size_t depth = 1; depth < page.keyboard_stack.size(); ++depth) put("\x1b[>{}u", page.keyboard_stack[depth]);
    if (!page.saved || &page != &screen_.page()) return;
    if (page.saved_origin) put("\x1b[?6h");
    cursor(*page.saved, page.grid, 0);
    put("\x1b"
        "7");
    if (page.saved_origin) put("\x1b[?6l");
  }

  // One that waits to wrap gets there by writing the last character again.
  void cursor(const Cursor& wanted, const Grid& grid, int first_row) {
    const Row& row = grid[wanted.row];
    const bool rewrites = wanted.wraps_next && row.at(wanted.col).content != 0;
    const int col = rewrites && row.at(wanted.col).is(Cell::tail) ? wanted.col - 1 : wanted.col;
    put("\x1b[{};{}H", wanted.row - first_row + 1, col + 1);
    if (rewrites) {
      charsets({});
      cells(row, col);
    }
    pen(wanted.pen);
    charsets(wanted);
  }

  void tabs() {
    std::string stops;
    bool usual = true;
    for (int col = 1; col < screen_.size().cols; ++col) {
      usual &= screen_.has_tab(col) == (col % 8 == 0);
      if (screen_.has_tab(col)) stops += fmt::format("\x1b[{}G\x1bH", col + 1);
    }
    if (!usual) put("\x1b[3g{}", stops);
  }

  void modes(const Modes& modes) {
    for (const auto& [number, state] : switches) {
      if (modes.*state == Modes{}.*state || state == &Modes::origin || state == &Modes::application_keypad) continue;
      put("\x1b[?{}{}", number, modes.*state ? 'h' : 'l');
    }
    for (const int number : {modes.mouse_tracking, modes.mouse_encoding}) {
      if (number != 0) put("\x1b[?{}h", number);
    }
    if (modes.application_keypad) put("\x1b=");
    if (modes.insert) put("\x1b[4h");
    if (modes.newline) put("\x1b[20h");
    if (modes.cursor_style != 0) put("\x1b[{} q", modes.cursor_style);
    if (modes.modify_other_keys != 0) put("\x1b[>4;{}m", modes.modify_other_keys);
  }

  const Screen& screen_;
  std::string out_;
  Pen pen_{};
  Cursor charsets_;
};

}  // namespace

std::string Terminal::repaint() const {
  std::string out = Painter(screen_).paint();
  if (!title_.empty()) out += fmt::format("\x1b]2;{}\x1b\\", title_);
  if (!folder_.empty()) out += fmt::format("\x1b]7;{}\x1b\\", folder_);
  if (in_frame_) return out + "\x1b[?2026h" + frame_;
  return out + parser_.unfinished();
}

}  // namespace berth::terminal
