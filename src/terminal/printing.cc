// Screen: writing characters at the cursor.

#include <algorithm>

#include "terminal/screen.h"
#include "terminal/unicode.h"

namespace berth::terminal {

void Screen::advance(int width) {
  cursor_.col += width;
  if (cursor_.col < size_.cols) return;
  cursor_.col = size_.cols - 1;
  cursor_.wraps_next = true;
}

void Screen::wrap() {
  // Below the margins, the last row is written over.
  row().wrapped = cursor_.row == bottom_ || cursor_.row < size_.rows - 1;
  move_to_column(0);
  index();
}

// A repaint can make the cursor wait to wrap only by writing, so the cell under such a cursor is never empty.
void Screen::occupy_wrapping_cell() {
  if (!cursor_.wraps_next) return;
  const Cell cell = row().at(cursor_.col);
  if (cell.content == 0) *row().claim(cursor_.col, size_.cols, cell) = {' ', cell.pen};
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
    Cell* cells = row().claim(cursor_.col, cursor_.col + count, space());
    for (int index = 0; index < count; ++index) cells[index] = {static_cast<unsigned char>(text[index]), pen};
    text.remove_prefix(count);
    advance(count);
  }
}

void Screen::print(std::u32string_view text) {
  while (!text.empty()) {
    const Shape shape = shape_of(text.front());
    const size_t count = put_run(text, shape);
    if (count == 0 && !(shape.may_join && join(text.front(), shape.width)) && shape.width > 0) {
      put(text.front(), shape.width);
    }
    text.remove_prefix(std::max<size_t>(count, 1));
  }
}

// The quick way, for the first characters as long as they have that shape, stand alone and fit. Gives their number.
size_t Screen::put_run(std::u32string_view text, Shape shape) {
  if (shape.may_join || shape.width == 0 || cursor_.wraps_next || modes_.insert) return 0;
  const bool wide = shape.width > 1;
  const size_t most = std::min<size_t>(text.size(), (size_.cols - cursor_.col) / (wide ? 2 : 1));
  size_t count = 0;
  while (count < most && shape_of(text[count]) == shape) ++count;
  if (count == 0) return 0;

  const int width = static_cast<int>(count) * shape.width;
  const Pen pen = cursor_.pen;
  Cell* cell = row().claim(cursor_.col, cursor_.col + width, space());
  for (const char32_t code : text.substr(0, count)) {
    *cell++ = {wide ? code | Cell::wide : code, pen};
    if (wide) *cell++ = {Cell::tail, pen};
  }
  last_printed_ = text[count - 1];
  advance(width);
  return count;
}

void Screen::repeat(int count) {
  const char32_t code = last_printed_;
  if (code == 0) return;
  const int width = shape_of(code).width;
  // Once the screen is full, further whole rows change only the scrollback.
  const int per_row = std::max(size_.cols / width, 1);
  const int enough = per_row * (size_.rows + 1);
  if (count > enough) count = enough + ((count - enough) % per_row);
  for (; count > 0; --count) put(code, width);
}

// Gives the cell, or null if there is no room for the character.
Cell* Screen::put(char32_t code, int width) {
  if (cursor_.wraps_next || cursor_.col + width > size_.cols) {
    if (width > size_.cols || (width > 1 && !modes_.autowrap)) {
      end_text();
      return nullptr;
    }
    if (!cursor_.wraps_next) erase(row(), cursor_.col, size_.cols);
    if (modes_.autowrap) wrap();
  }
  last_printed_ = code;
  Row& target = row();
  if (modes_.insert) shift_cells(target, cursor_.col, width);
  Cell* cells = target.claim(cursor_.col, cursor_.col + width, space());
  cells[0] = {width > 1 ? code | Cell::wide : code, cursor_.pen};
  if (width > 1) cells[1] = {Cell::tail, cursor_.pen};
  advance(width);
  return cells;
}

// False if the character is no part of the one before the cursor. One that could stand alone must follow it directly.
bool Screen::join(char32_t code, int width) {
  if (width > 0 && !in_text()) return false;
  Row& target = row();
  int col = cursor_.wraps_next ? cursor_.col : cursor_.col - 1;
  if (col > 0 && target.at(col).is(Cell::tail)) --col;
  if (col < 0 || target.at(col).content == 0) return false;

  const Cell base = target.cells[col];
  const char32_t alone = base.code();
  const std::u32string_view before = base.is(Cell::cluster) ? cluster(base) : std::u32string_view(&alone, 1);
  if (width > 0 && !continues_cluster(before, code)) return false;
  const bool widens = !base.is(Cell::wide) && widens_cluster(before, code);
  const bool cannot_widen = cursor_.wraps_next && (size_.cols == 1 || !modes_.autowrap);
  if (before.size() == longest_cluster || (widens && cannot_widen)) return true;
  const char32_t first = before.front();
  const std::uint16_t number = add_cluster(std::u32string(before) + code);
  if (number == 0) return true;

  Cell* cell = &target.cells[col];
  if (widens) {
    // It is taken back and written again, since it may no longer fit in this row.
    move_to_column(col);
    if (modes_.insert) shift_cells(target, col, -1);
    cell = put(first, 2);
  }
  cell->content = (cell->content & Cell::wide) | Cell::cluster | number;
  return true;
}

}  // namespace berth::terminal
