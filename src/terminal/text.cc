#include "terminal/text.h"

#include "terminal/unicode.h"

namespace berth::terminal {
namespace {

void append_row(const Screen& screen, const Row& row, std::string& text) {
  for (const Cell& cell : row.cells) {
    if (cell.content - 1 < 0x7F) {
      text += static_cast<char>(cell.content);
    } else {
      append_cell(screen, cell, text);
    }
  }
}

void drop_trailing(char byte, std::string& text) { text.erase(text.find_last_not_of(byte) + 1); }

std::string join_rows(const Screen& screen, int first, int end, bool unwrap) {
  const Grid& grid = screen.grid();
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

void append_cell(const Screen& screen, Cell cell, std::string& text) {
  if (cell.is(Cell::cluster)) {
    for (const char32_t code : screen.cluster(cell)) append_utf8(code, text);
  } else if (!cell.is(Cell::tail)) {
    append_utf8(cell.content == 0 ? ' ' : cell.code(), text);
  }
}

std::string row_text(const Screen& screen, int row) { return rows_text(screen, row, row + 1); }

std::string rows_text(const Screen& screen, int first, int end) { return join_rows(screen, first, end, false); }

std::string unwrapped_text(const Screen& screen, int first, int end) { return join_rows(screen, first, end, true); }

}  // namespace berth::terminal
