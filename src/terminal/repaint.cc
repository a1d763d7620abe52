// Terminal: its state, written back out as escape sequences.

#include <fmt/format.h>

#include <algorithm>

#include "terminal/sgr.h"
#include "terminal/terminal.h"
#include "terminal/text.h"
#include "terminal/unicode.h"

namespace berth::terminal {
namespace {

class Painter {
 public:
  explicit Painter(const Screen& screen) : screen_(screen) {}

  std::string paint() && {
    if (!screen_.shows_alternate()) hidden_alternate(screen_.alternate_page());
    page(screen_.main_page());
    if (screen_.shows_alternate()) {
      // The switch saves the cursor that the program will get back.
      save_cursor(screen_.main_page(), "\x1b[?1049h");
      put("\x1b[2J");
      page(screen_.page());
    }
    if (screen_.page().saved) save_cursor(screen_.page());
    tabs();
    if (screen_.top_margin() > 0 || screen_.bottom_margin() < screen_.size().rows - 1) {
      put("\x1b[{};{}r", screen_.top_margin() + 1, screen_.bottom_margin() + 1);
    }
    modes(screen_.modes());
    cursor(screen_.cursor());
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

  [[nodiscard]] std::u32string characters(Cell cell) const {
    return cell.is(Cell::cluster) ? screen_.cluster(cell) : std::u32string(1, cell.code());
  }

  // Whether the cell would become part of the one before it, if it were written right after that.
  [[nodiscard]] bool would_join(const Row& row, int col) const {
    const Cell cell = row.cells[col];
    const char32_t first = cell.is(Cell::cluster) ? screen_.cluster(cell).front() : cell.code();
    if (col == 0 || !shape_of(first).may_join) return false;
    return continues_cluster(characters(row.cells[col - (row.cells[col - 1].is(Cell::tail) ? 2 : 1)]), first);
  }

  // Cells that hold nothing are erased or passed over, since a space is something.
  void cells(const Row& row) {
    for (int col = 0, at = 0; col < row.size(); ++col) {
      const Cell cell = row.cells[col];
      if (cell == Cell{} || cell.is(Cell::tail)) continue;
      if (at != col || would_join(row, col)) put("\x1b[{}G", col + 1);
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
  void wrap_after(const Row& row, const Row& next) {
    const auto [cols, rows] = screen_.size();
    const Cell end = row.at(cols - 1);
    pen({});
    if (end.content != 0) return put(" \r\x1b[X");
    // A wide character leaves the last cell empty. Where there is no row above to go back to, nothing else can.
    if (cols > 1 && (rows == 1 || next.at(0).is(Cell::wide))) {
      pen(end.pen);
      put("\x1b[{}G\u3000", cols);
      pen({});
      return put("\r\x1b[2K");
    }
    put("\x1b[{}G  \r\x1b[X", cols);
    pen(end.pen);
    put("\x1b[A\x1b[{}G\x1b[P\x1b[E", cols);
  }

  void page(const Page& page) {
    put("\x1b[H");
    const int last = screen_.size().rows - 1;
    for (int index = -page.grid.history(); index <= last; ++index) {
      const Row& row = page.grid[index];
      cells(row);
      if (index == last) break;
      if (row.wrapped) {
        wrap_after(row, page.grid[index + 1]);
      } else {
        if (pen_.background != Color{}) pen({});
        put("\r\n");
      }
    }
    keyboard(page);
  }

  void keyboard(const Page& page) {
    if (page.keyboard_stack.front() != 0) put("\x1b[={}u", page.keyboard_stack.front());
    for (size_t depth = 1; depth < page.keyboard_stack.size(); ++depth) put("\x1b[>{}u", page.keyboard_stack[depth]);
  }

  // Its cells are left out, since programs clear it as they switch to it.
  void hidden_alternate(const Page& page) {
    if (!page.saved && page.keyboard_stack == std::vector<std::uint8_t>{0}) return;
    put("\x1b[?47h");
    keyboard(page);
    if (page.saved) save_cursor(page);
    put("\x1b[?47l");
  }

  void save_cursor(const Page& page, std::string_view sequence = "\0337") {
    const Cursor saved = page.saved.value_or(Cursor{});
    const bool origin = page.saved && page.saved_origin;
    if (origin) put("\x1b[?6h");
    put("\x1b[{};{}H", saved.row + 1, saved.col + 1);
    pen(saved.pen);
    charsets(saved);
    out_ += sequence;
    if (origin) put("\x1b[?6l");
    pen({});
    charsets({});
  }

  // It waits to wrap, or stands within text, only once the character before it has been written again.
  void cursor(const Cursor& wanted) {
    const Row& row = screen_.grid()[wanted.row];
    const bool rewrites = wanted.wraps_next || screen_.in_text();
    int col = rewrites && !wanted.wraps_next ? wanted.col - 1 : wanted.col;
    if (rewrites && row.at(col).is(Cell::tail)) --col;
    const Cell cell = row.at(col);
    put("\x1b[{};{}H", wanted.row + 1 - (screen_.modes().origin ? screen_.top_margin() : 0), col + 1);
    if (rewrites && screen_.modes().insert) put("\x1b[{}P", cell.is(Cell::wide) ? 2 : 1);
    if (rewrites && !screen_.in_text()) {
      pen(cell.pen);
      append_cell(screen_, cell, out_);
      put("\x1b[{}m", sgr_parameters(screen_, pen_));  // Ends the text.
    }
    pen(wanted.pen);
    charsets(wanted);
    if (screen_.in_text()) append_cell(screen_, cell, out_);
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
      if (modes.*state == Modes{}.*state || state == &Modes::application_keypad) continue;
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
  std::string out;
  if (!title_.empty()) out += fmt::format("\x1b]2;{}\x1b\\", title_);
  if (!folder_.empty()) out += fmt::format("\x1b]7;{}\x1b\\", folder_);
  out += Painter(screen_).paint();
  if (in_frame_) return out + "\x1b[?2026h" + frame_;
  return out + parser_.unfinished();
}

}  // namespace berth::terminal
