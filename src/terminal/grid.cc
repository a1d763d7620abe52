#include "terminal/grid.h"

#include <algorithm>
#include <deque>
#include <utility>

namespace berth::terminal {
namespace {

// Lays cells out in rows of a new width.
class Layout {
 public:
  explicit Layout(int cols) : cols_(cols) {}

  void begin_line() { rows.emplace_back(); }

  // Gives where the cell went.
  Point add(Cell cell) {
    if (cols_ == 1 && cell.is(Cell::wide | Cell::tail)) cell.content = 0;
    if (rows.back().size() + (cell.is(Cell::wide) ? 2 : 1) > cols_) {
      rows.back().wrapped = true;
      rows.emplace_back();
    }
    rows.back().cells.push_back(cell);
    return {static_cast<int>(rows.size()) - 1, rows.back().size() - 1};
  }

  [[nodiscard]] Point end() const { return {static_cast<int>(rows.size()) - 1, rows.back().size()}; }

  std::deque<Row> rows;

 private:
  int cols_;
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
  shift_down(bottom, rows_ - 1, 1);
}

void Grid::reflow(int old_cols, TerminalSize size, Point& cursor) {
  int last = rows_ - 1;
  while (last > cursor.row && written_size((*this)[last]) == 0) --last;

  Layout layout(size.cols);
  Point moved;
  for (int index = -history_; index <= last; ++index) {
    const Row& row = (*this)[index];
    if (index == -history_ || !(*this)[index - 1].wrapped) layout.begin_line();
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
  const int count = static_cast<int>(layout.rows.size());
  const int wanted_top = last == rows_ - 1 ? 0 : moved.row - cursor.row;
  const int top = std::clamp(std::max(count - size.rows, wanted_top), 0, moved.row);
  Grid next(size.rows, most_history());
  next.history_ = std::min(top, most_history());
  next.scrolled_ = scrolled_ + cursor.row - (moved.row - top);
  for (int row = -next.history_; row < size.rows && top + row < count; ++row) {
    next[row] = std::move(layout.rows[top + row]);
  }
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
