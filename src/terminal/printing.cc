// Screen: writing characters at the cursor.

#include <algorithm>

#include "terminal/screen.h"
#include "terminal/unicode.h"

namespace berth::terminal {

// Makes those cells ready to be overwritten. A wide character that loses one half loses the other.
Cell* Screen::claim(Row& row, int from, int to) {
  const int size = row.size();
  if (from < size && row.cells[from].is(Cell::tail)) row.cells[from - 1].content = 0;
  if (to < size && row.cells[to].is(Cell::tail)) row.cells[to].content = 0;
  if (to > size) {
    row.cells.resize(to, boost::container::default_init);
    if (from > size) std::fill(&row.cells[size], &row.cells[from], Cell{});
  }
  return row.cells.data() + from;
}

void Screen::advance(int width) {
  cursor_.col += width;
  if (cursor_.col < size_.cols) return;
  cursor_.col = size_.cols - 1;
  cursor_.wraps_next = true;
}

void Screen::wrap() {
  row().wrapped = true;
  index();
  move_to_column(0);
}

void Screen::print_ascii(std::string_view text) {
  if (cursor_.charsets[cursor_.charset] == '0') {
    for (const char byte : text) put(line_drawing(byte), 1);
    return;
  }
  last_printed_ = static_cast<unsigned char>(text.back());
  const Pen pen = cursor_.pen;
  while (!text.empty()) {
    if (cursor_.wraps_next && modes_.autowrap) wrap();
    const int count = static_cast<int>(std::min<size_t>(text.size(), size_.cols - cursor_.col));
    if (modes_.insert) shift_cells(row(), cursor_.col, count);
    Cell* cells = claim(row(), cursor_.col, cursor_.col + count);
    for (int index = 0; index < count; ++index) cells[index] = {static_cast<unsigned char>(text[index]), pen};
    text.remove_prefix(count);
    advance(count);
  }
}

void Screen::print(std::u32string_view text) {
  for (const char32_t code : text) {
    const Shape shape = shape_of(code);
    if (!(shape.may_join && join(code)) && shape.width > 0) put(code, shape.width);
  }
}

void Screen::repeat(int count) {
  if (last_printed_ == 0) return;
  const int width = shape_of(last_printed_).width;
  for (count = std::min(count, size_.cols * size_.rows); count > 0; --count) put(last_printed_, width);
}

void Screen::put(char32_t code, int width) {
  last_printed_ = code;
  if (cursor_.wraps_next || cursor_.col + width > size_.cols) {
    if (width > size_.cols || (width > 1 && !modes_.autowrap)) return;
    if (!cursor_.wraps_next) erase(row(), cursor_.col, size_.cols);
    if (modes_.autowrap) wrap();
  }
  Row& target = row();
  if (modes_.insert) shift_cells(target, cursor_.col, width);
  Cell* cells = claim(target, cursor_.col, cursor_.col + width);
  cells[0] = {width > 1 ? code | Cell::wide : code, cursor_.pen};
  if (width > 1) cells[1] = {Cell::tail, cursor_.pen};
  advance(width);
}

// False if the character is no part of the one before the cursor.
bool Screen::join(char32_t code) {
  Row& target = row();
  int col = cursor_.wraps_next ? cursor_.col : cursor_.col - 1;
  if (col > 0 && target.at(col).is(Cell::tail)) --col;
  if (col < 0 || target.at(col).content == 0) return false;

  const Cell base = target.cells[col];
  std::u32string whole = base.is(Cell::cluster) ? cluster(base) : std::u32string(1, base.code());
  if (shape_of(code).width > 0 && !continues_cluster(whole, code)) return false;
  const bool widens = !base.is(Cell::wide) && !cursor_.wraps_next && widens_cluster(whole, code);
  whole += code;
  const std::uint16_t number = whole.size() <= longest_cluster ? add_cluster(whole) : 0;
  if (number == 0) return true;

  target.cells[col].content = (base.content & Cell::wide) | Cell::cluster | number;
  if (widens) {
    *claim(target, col + 1, col + 2) = {Cell::tail, base.pen};
    target.cells[col].content |= Cell::wide;
    advance(1);
  }
  return true;
}

}  // namespace berth::terminal
