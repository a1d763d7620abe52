// Screen: writing characters at the cursor.

#include <algorithm>
#include <bit>

#include "terminal/screen.h"
#include "terminal/unicode.h"

namespace berth::terminal {
namespace {

// Writes cells of one pen, each with a single store.
class Stamp {
 public:
  explicit Stamp(Pen pen) : bits_(std::bit_cast<Bits>(Cell{0, pen})) {}

  void write(std::uint32_t content, Cell& cell) const { cell = std::bit_cast<Cell>(bits_ | Bits{content}); }

 private:
  using Bits [[gnu::vector_size(sizeof(Cell))]] = std::uint32_t;
  Bits bits_;
};

// The end of a loop over a word would be mispredicted, so a short block is written whole, its last cell many times.
void write_ascii(std::string_view text, Stamp stamp, Cell* cells) {
  constexpr size_t block = 12;
  const auto write = [&](size_t at) { stamp.write(static_cast<unsigned char>(text[at]), cells[at]); };
  if (text.size() == 1) return write(0);
  size_t at = 0;
  for (; at + block < text.size(); at += block) {
    for (size_t index = 0; index < block; ++index) write(at + index);
  }
  for (size_t index = 0; index < block; ++index) write(std::min(at + index, text.size() - 1));
}

}  // namespace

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
  while (!text.empty()) {
    if (cursor_.wraps_next && modes_.autowrap) wrap();
    const int count = static_cast<int>(std::min<size_t>(text.size(), size_.cols - cursor_.col));
    if (modes_.insert) shift_cells(row(), cursor_.col, count);
    Cell* cells = row().claim(cursor_.col, cursor_.col + count, space());
    write_ascii(text.substr(0, count), Stamp(cursor_.pen), cells);
    text.remove_prefix(count);
    advance(count);
  }
}

void Screen::print(std::u32string_view text) {
  while (!text.empty()) {
    const Shape shape = shape_of(text.front());
    const size_t most = shape.may_join || shape.width == 0 ? 0 : std::min(text.size(), room_for(shape.width));
    size_t count = 0;
    while (count < most && shape_of(text[count]) == shape) ++count;
    if (count > 0) {
      put_run(text.substr(0, count), shape.width);
    } else if (!(shape.may_join && join(text.front(), shape.width)) && shape.width > 0) {
      put(text.front(), shape.width);
    }
    text.remove_prefix(std::max<size_t>(count, 1));
  }
}

// How many characters of width 1 or 2 fit in the rest of the row.
size_t Screen::room_for(int width) const { return cursor_.wraps_next ? 0 : (size_.cols - cursor_.col) >> (width - 1); }

// They must fit in the row.
void Screen::put_run(std::u32string_view text, int width) {
  const int span = static_cast<int>(text.size()) * width;
  const Stamp stamp(cursor_.pen);
  if (modes_.insert) shift_cells(row(), cursor_.col, span);
  Cell* cell = row().claim(cursor_.col, cursor_.col + span, space());
  if (width > 1) {
    for (const char32_t code : text) {
      stamp.write(code | Cell::wide, *cell++);
      stamp.write(Cell::tail, *cell++);
    }
  } else {
    for (const char32_t code : text) stamp.write(code, *cell++);
  }
  last_printed_ = text.back();
  advance(span);
}

void Screen::repeat(int count) {
  const char32_t code = last_printed_;
  if (code == 0) return;
  const int width = shape_of(code).width;
  // Once the screen is full, further whole rows change only the scrollback.
  const int per_row = std::max(size_.cols / width, 1);
  const int enough = per_row * (size_.rows + 1);
  if (count > enough) count = enough + ((count - enough) % per_row);
  const std::u32string run(std::min(count, per_row), code);
  for (size_t left = count; left > 0;) {
    const size_t part = std::clamp<size_t>(room_for(width), 1, left);
    part > 1 ? put_run({run.data(), part}, width) : void(put(code, width));
    left -= part;
  }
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
  Row& target = row();
  const int col = cursor_.col;
  put_run({&code, 1}, width);
  return &target.cells[col];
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
