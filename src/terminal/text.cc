#include "terminal/text.h"

#include "terminal/unicode.h"

namespace berth::terminal {
namespace {

void append_row(const Screen& screen, const Row& row, std::string& text) {
  // Most rows are ASCII, and this loop has no branch.
  const size_t start = text.size();
  text.resize(start + row.cells.size());
  std::uint32_t bits = 0;
  for (char* next = &text[start]; const Cell& cell : row.cells) {
    bits |= cell.content;
    *next++ = static_cast<char>(std::max<std::uint32_t>(cell.content, ' '));
  }
  if (bits < 0x80) return;
  text.resize(start);
  for (const Cell& cell : row.cells) append_cell(screen, cell, text);
}

void drop_trailing(char byte, std::string& text) { text.erase(text.find_last_not_of(byte) + 1); }

std::string join_rows(const Screen& screen, const Grid& grid, int first, int end, bool unwrap) {
  std::string text;
  for (int index = first; index < end; ++index) {
    append_row(screen, grid[index], text);
    if (unwrap && grid[index].wrapped && index + 1 < end) continue;
    drop_trailing(' ', text);
    text += '\n';
  }
  drop_trailing('\n', text);
  return text;
}

}  // namespace

void Screen::depart_row(int row) {
  if (!departed_ || departed_->size() > most_departed) return;
  append_row(*this, grid()[row], *departed_);
  if (grid()[row].wrapped) return;
  drop_trailing(' ', *departed_);
  *departed_ += '\n';
}

void Screen::depart_screen() {
  if (!departed_ || departed_->size() > most_departed) return;
  const std::string text = unwrapped_text(*this, 0, size_.rows);
  if (!text.empty()) departed_->append(text) += '\n';
}

void append_cell(const Screen& screen, Cell cell, std::string& text) {
  if (cell.is(Cell::cluster)) {
    for (const char32_t code : screen.cluster(cell)) append_utf8(code, text);
  } else if (!cell.is(Cell::tail)) {
    append_utf8(cell.content == 0 ? ' ' : cell.code(), text);
  }
}

std::string row_text(const Screen& screen, int row) { return rows_text(screen, row, row + 1); }

std::string rows_text(const Screen& screen, int first, int end) {
  return join_rows(screen, screen.grid(), first, end, false);
}

std::string unwrapped_text(const Screen& screen, int first, int end) {
  return join_rows(screen, screen.grid(), first, end, true);
}

std::string main_page_text(const Screen& screen) {
  return join_rows(screen, screen.main_page().grid, 0, screen.size().rows, true);
}

}  // namespace berth::terminal
