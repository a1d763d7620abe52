#include "terminal/grid.h"

#include <algorithm>
#include <deque>
#include <utility>

namespace berth::terminal {
namespace {

// Lays cells out in rows of a new width.
class Layout {
 public:
  Layout(int cols, int most_rows) : cols_(cols), most_rows_(most_rows) {}

  // Only the last rows are kept, since a narrow screen can make millions of them.
  void begin_row() {
    if (std::ssize(rows_) == most_rows_) rows_.pop_front();
    rows_.emplace_back();
    ++count_;
  }

  // Gives where the cell went.
  Point add(Cell cell) {
    if (cols_ == 1 && cell.is(Cell::wide | Cell::tail)) cell = {};
    if (rows_.back().size() + (cell.is(Cell::wide) ? 2 : 1) > cols_) {
      rows_.back().wrapped = true;
      begin_row();
    }
    rows_.back().cells.push_back(cell);
    return {count_ - 1, rows_.back().size() - 1};
  }

  [[nodiscard]] Point end() const { return {count_ - 1, rows_.back().size()}; }
  [[nodiscard]] int count() const { return count_; }
  Row take(int row) { return std::move(rows_.end()[row - count_]); }

 private:
  int cols_;
  int most_rows_;
  int count_ = 0;
  std::deque<Row> rows_;
};

int written_size(const Row& row) {
  int size = row.size();
  while (size > 0 && row.cells[size - 1].content == 0) --size;
  return size;
}

}  // namespace

void Grid::clear_history() {
  for (; history_ > 0; --history_) (*this)[-history_] = {};
}

void Grid::shift_up(int top, int bottom, int count) {
  for (int row = top; row <= bottom; ++row) {
    row + count <= bottom ? std::swap((*this)[row], (*this)[row + count]) : (*this)[row].clear();
  }
}

void Grid::shift_down(int top, int bottom, int count) {
  for (int row = bottom; row >= top; --row) {
    row - count >= top ? std::swap((*this)[row], (*this)[row - count]) : (*this)[row].clear();
  }
}

void Grid::scroll_into_history(int bottom) {
  top_ = static_cast<int>(place_of(1));
  history_ = std::min(history_ + 1, most_history());
  ++scrolled_;
  bottom == rows_ - 1 ? (*this)[bottom].clear() : shift_down(bottom, rows_ - 1, 1);
}

void Grid::reflow(int old_cols, TerminalSize size, Point& cursor) {
  int last = rows_ - 1;
  while (last > cursor.row && written_size((*this)[last]) == 0) --last;

  // What is more than a screen below the cursor is lost, and one old row makes at most `old_cols` new ones.
  Layout layout(size.cols, most_history() + (2 * size.rows) + old_cols + 1);
  Point moved;
  for (int index = -history_; index <= last; ++index) {
    if (index > cursor.row && layout.count() > moved.row + size.rows) break;
    const Row& row = (*this)[index];
    if (index == -history_ || !(*this)[index - 1].wrapped) layout.begin_row();
    // A wide character that did not fit has left a hole at the end.
    int length = written_size(row);
    if (row.wrapped && index < last && !(*this)[index + 1].at(0).is(Cell::wide)) length = old_cols;
    if (index == cursor.row) length = std::max(length, cursor.col);
    for (int col = 0; col < length; ++col) {
      const Point place = layout.add(row.at(col));
      if (Point{index, col} == cursor) moved = place;
    }
    if (Point{index, length} == cursor) moved = layout.end();
  }

  // As much of the scrollback comes back as there is room for, unless the screen was not full.
  const int count = layout.count();
  const int wanted_top = last == rows_ - 1 ? 0 : moved.row - cursor.row;
  const int top = std::clamp(std::max(count - size.rows, wanted_top), 0, moved.row);
  Grid next(size.rows, most_history());
  next.history_ = std::min(top, most_history());
  next.scrolled_ = scrolled_ + cursor.row - (moved.row - top);
  for (int row = -next.history_; row < size.rows && top + row < count; ++row) next[row] = layout.take(top + row);
  next[size.rows - 1].wrapped = false;
  cursor = {moved.row - top, moved.col};
  *this = std::move(next);
}

void Grid::crop(TerminalSize size) {
  Grid next(size.rows, most_history());
  for (int index = 0; index < std::min<int>(rows_, size.rows); ++index) {
    Row& row = next[index] = std::move((*this)[index]);
    row.wrapped = false;
    if (row.size() > size.cols) row.cells.resize(size.cols - (row.cells[size.cols].is(Cell::tail) ? 1 : 0));
  }
  *this = std::move(next);
}

}  // namespace berth::terminal
