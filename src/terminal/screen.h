#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "terminal/grid.h"
#include "terminal/modes.h"
#include "terminal/store.h"

namespace berth::terminal {

// The rare parts of a pen.
struct Extra {
  static constexpr size_t longest_link = 2083;

  std::uint32_t underline_color = 0;  // The bits of a Color.
  std::string link;                   // As OSC 8 gave it: PARAMETERS;URL

  auto operator<=>(const Extra&) const = default;
};

// All that DECSC saves, but for `wraps_next`.
struct Cursor : Point {
  [[nodiscard]] Point place() const { return {row, col}; }

  Pen pen{};
  bool wraps_next = false;  // It stays on the last column after writing there, until the next character comes.
  std::array<char, 4> charsets{'B', 'B', 'B', 'B'};
  std::uint8_t charset = 0;
};

// The main or the alternate screen.
struct Page {
  static constexpr size_t deepest_keyboard_stack = 16;

  Grid grid;
  std::optional<Cursor> saved;
  bool saved_origin = false;
  std::vector<std::uint8_t> keyboard_stack{0};  // Of Kitty's flags. The last is in force.
};

// The cells and the cursor, and what can be done to them. Rows and columns count from 0, and any number is safe.
class Screen {
 public:
  static constexpr size_t longest_cluster = 16;
  enum class Part : std::uint8_t { from_cursor, up_to_cursor, all };

  Screen(TerminalSize size, int history_rows);

  [[nodiscard]] TerminalSize size() const { return size_; }
  [[nodiscard]] const Cursor& cursor() const { return cursor_; }
  [[nodiscard]] const Modes& modes() const { return modes_; }
  [[nodiscard]] bool shows_alternate() const { return shows_alternate_; }
  [[nodiscard]] const Page& main_page() const { return shows_alternate_ ? hidden_ : shown_; }
  [[nodiscard]] const Page& alternate_page() const { return shows_alternate_ ? shown_ : hidden_; }
  [[nodiscard]] const Page& page() const { return shown_; }
  [[nodiscard]] const Grid& grid() const { return shown_.grid; }
  [[nodiscard]] int top_margin() const { return top_; }
  [[nodiscard]] int bottom_margin() const { return bottom_; }
  [[nodiscard]] bool has_tab(int col) const { return tabs_[col]; }
  // Whether the last thing done was to print the character before the cursor, which can then be repeated or added to.
  [[nodiscard]] bool in_text() const { return last_printed_ != 0; }
  [[nodiscard]] const std::u32string& cluster(Cell cell) const { return clusters_[cell.code()]; }
  [[nodiscard]] const Extra& extra(Pen pen) const { return extras_[pen.extra]; }

  // From now on it keeps the text that scrolls off or is cleared away with its whole screen, until that is taken.
  static constexpr size_t most_departed = size_t{4} << 20;
  void keep_departed() { departed_.emplace(); }
  std::string take_departed() { return departed_ ? std::exchange(*departed_, {}) : ""; }

  Modes& modes() { return modes_; }
  Pen& pen() { return cursor_.pen; }
  void set_extra(const Extra& extra);
  void designate_charset(int slot, char name) { cursor_.charsets.at(slot) = name; }
  void use_charset(int slot) { cursor_.charset = slot; }

  // In printing.cc.
  void print_ascii(std::string_view text);
  void print(std::u32string_view text);
  void repeat(int count);
  void end_text() { last_printed_ = 0; }

  // Within the margins, and counted from them, in origin mode.
  void move_to(int row, int col);
  void move_to_column(int col);
  // Stops at a margin that it meets.
  void move_down(int count);
  void move_back(int count);
  void index();
  void reverse_index();
  void tab(int count);
  void set_tab(bool on) { tabs_[cursor_.col] = on; }
  void clear_tabs() { tabs_.assign(tabs_.size(), false); }
  void save_cursor();
  void restore_cursor();
  void set_margins(int top, int bottom);

  // In editing.cc. A count below zero deletes, or scrolls down or right.
  void erase_in_row(Part part);
  void erase_in_screen(Part part);
  void erase_characters(int count);
  void erase_history() { shown_.grid.clear_history(); }
  void insert_characters(int count);
  void insert_rows(int count);
  void insert_columns(int count);
  void scroll_up(int count);
  void scroll_left(int count);
  void fill_with_e();

  void show_alternate(bool alternate);
  void push_keyboard(int flags);
  void pop_keyboard(int count);
  void set_keyboard(int flags);
  void resize(TerminalSize size);
  void soft_reset();
  void reset();

 private:
  Row& row() { return shown_.grid[cursor_.row]; }
  [[nodiscard]] bool within_margins() const { return cursor_.row >= top_ && cursor_.row <= bottom_; }
  [[nodiscard]] Cell blank() const { return {0, {.background = cursor_.pen.background}}; }
  [[nodiscard]] Cell space() const { return {' ', cursor_.pen}; }
  [[nodiscard]] size_t room_for(int width) const;
  void put_run(std::u32string_view text, int width);
  void advance(int width);
  void wrap();
  void depart_row(int row);
  void depart_screen();
  Cell* put(char32_t code, int width);
  bool join(char32_t code, int width);
  void occupy_wrapping_cell();
  void erase(Row& row, int from, int to) const;
  void shift_cells(Row& row, int from, int count) const;
  void shift_rows(int top, int count);
  template <class Visit>
  void for_each_cell(Visit visit) const;
  std::uint16_t add_cluster(const std::u32string& cluster);

  TerminalSize size_;
  Page shown_;
  Page hidden_;
  bool shows_alternate_ = false;
  Cursor cursor_;
  Modes modes_;
  int top_ = 0;
  int bottom_;
  std::vector<bool> tabs_;
  char32_t last_printed_ = 0;
  Store<std::u32string> clusters_;
  Store<Extra> extras_;
  std::optional<std::string> departed_;
};

}  // namespace berth::terminal
