#pragma once

#include <cstdint>
#include <vector>

#include "terminal/cell.h"
#include "terminal/size.h"

namespace berth::terminal {

struct Point {
  int row = 0;
  int col = 0;

  bool operator==(const Point&) const = default;
};

// The rows of a screen and of its scrollback, in one ring, so that scrolling moves none of them.
class Grid {
 public:
  Grid(int rows, int most_history) : ring_(rows + most_history), rows_(rows) {}

  // From -history() up to the number of rows.
  Row& operator[](int row) { return ring_[place_of(row)]; }
  const Row& operator[](int row) const { return ring_[place_of(row)]; }
  [[nodiscard]] int history() const { return history_; }
  // How many rows have ever left at the top. With it, a row has a number that scrolling does not change.
  [[nodiscard]] std::int64_t scrolled() const { return scrolled_; }
  void clear_history();

  // Both move the rows from `top` to `bottom`, and bring in empty ones.
  void shift_up(int top, int bottom, int count);
  void shift_down(int top, int bottom, int count);
  // Moves the rows down to `bottom` up by one, and keeps the first as scrollback.
  void scroll_into_history(int bottom);

  // Wraps the text anew, and moves the cursor with its character. Its column may be one past the last.
  void reflow(int old_cols, TerminalSize size, Point& cursor);
  // For a screen that its program will draw again.
  void crop(TerminalSize size);

 private:
  [[nodiscard]] size_t place_of(int row) const {
    const int size = static_cast<int>(ring_.size());
    const int place = top_ + row;
    if (place >= 0 && place < size) [[likely]]
      return place;
    return place < 0 ? place + size : place - size;
  }
  [[nodiscard]] int most_history() const { return static_cast<int>(ring_.size()) - rows_; }

  std::vector<Row> ring_;
  int rows_;
  int top_ = 0;
  int history_ = 0;
  std::int64_t scrolled_ = 0;
};

}  // namespace berth::terminal
