// Screen: erasing, inserting and scrolling. What is uncovered gets the pen's background.

#include <algorithm>
#include <cstdlib>

#include "terminal/screen.h"

namespace berth::terminal {

void Screen::erase(Row& row, int from, int to) const {
  if (to == size_.cols) row.wrapped = false;
  if (blank() != Cell{} || to < row.size()) {
    std::fill_n(row.claim(from, to, blank()), to - from, blank());
  } else if (from < row.size()) {
    row.claim(from, row.size(), blank());
    row.cells.resize(from);
  }
}

void Screen::erase_in_row(Part part) {
  erase(row(), part == Part::from_cursor ? cursor_.col : 0, part == Part::up_to_cursor ? cursor_.col + 1 : size_.cols);
  cursor_.wraps_next = false;
}

void Screen::erase_in_screen(Part part) {
  // A full-screen program clears its screen all the time, so only its last one is kept.
  const bool whole = part == Part::all || (part == Part::from_cursor && cursor_.place() == Point{});
  if (whole && !shows_alternate_) depart_screen();
  erase_in_row(part);
  const int end = part == Part::up_to_cursor ? cursor_.row : size_.rows;
  for (int row = part == Part::from_cursor ? cursor_.row + 1 : 0; row < end; ++row) {
    erase(shown_.grid[row], 0, size_.cols);
  }
}

void Screen::erase_characters(int count) {
  erase(row(), cursor_.col, std::min<int>(cursor_.col + count, size_.cols));
  cursor_.wraps_next = false;
}

// Moves the cells from that column on to the right, or with a count below zero to the left.
void Screen::shift_cells(Row& row, int from, int count) const {
  const int gap = std::min(std::abs(count), size_.cols - from);
  const int lost = count > 0 ? size_.cols - gap : from;
  row.cells.resize(size_.cols, Cell{});
  if (row.cells[from].is(Cell::tail)) row.cells[from - 1] = row.cells[from] = blank();
  std::fill_n(row.claim(lost, lost + gap, blank()), gap, blank());
  std::rotate(row.cells.begin() + from, row.cells.begin() + (count > 0 ? lost : from + gap), row.cells.end());
}

void Screen::insert_characters(int count) {
  shift_cells(row(), cursor_.col, count);
  cursor_.wraps_next = false;
}

void Screen::insert_columns(int count) {
  if (!within_margins()) return;
  for (int row = top_; row <= bottom_; ++row) shift_cells(shown_.grid[row], cursor_.col, count);
  cursor_.wraps_next = false;
}

void Screen::scroll_left(int count) {
  if (!within_margins()) return;
  for (int row = top_; row <= bottom_; ++row) shift_cells(shown_.grid[row], 0, -count);
  cursor_.wraps_next = false;
}

// Moves the rows from `top` to the bottom margin down, or with a count below zero up.
void Screen::shift_rows(int top, int count) {
  Grid& grid = shown_.grid;
  const int gap = std::min(std::abs(count), bottom_ + 1 - top);
  count > 0 ? grid.shift_down(top, bottom_, gap) : grid.shift_up(top, bottom_, gap);
  const int first = count > 0 ? top : bottom_ + 1 - gap;
  for (int row = first; row < first + gap; ++row) erase(grid[row], 0, size_.cols);
  if (top > 0) grid[top - 1].wrapped = false;
  if (count > 0) grid[bottom_].wrapped = false;
}

void Screen::insert_rows(int count) {
  if (!within_margins()) return;
  shift_rows(cursor_.row, count);
  move_to_column(0);
}

void Screen::scroll_up(int count) {
  if (count < 0 || top_ > 0) {
    shift_rows(top_, -count);
  } else {
    for (count = std::min(count, bottom_ + 1); count > 0; --count) {
      depart_row(0);
      shown_.grid.scroll_into_history(bottom_);
      if (blank() != Cell{}) erase(shown_.grid[bottom_], 0, size_.cols);
    }
  }
  occupy_wrapping_cell();
}

void Screen::fill_with_e() {
  for (int row = 0; row < size_.rows; ++row) {
    shown_.grid[row].clear();
    shown_.grid[row].cells.assign(size_.cols, Cell{'E'});
  }
  top_ = 0;
  bottom_ = size_.rows - 1;
  move_to(0, 0);
}

}  // namespace berth::terminal
