#pragma once

#include <string>

#include "terminal/screen.h"

namespace berth::terminal {

// The screen as plain UTF-8. A cell that holds nothing is a space.

void append_cell(const Screen& screen, Cell cell, std::string& text);

// Without trailing spaces. Rows below 0 are the scrollback.
std::string row_text(const Screen& screen, int row);

// A line for each row from `first` up to `end`, without the blank ones at the bottom or a last newline.
std::string rows_text(const Screen& screen, int first, int end);
inline std::string screen_text(const Screen& screen) { return rows_text(screen, 0, screen.size().rows); }

// The same, with each line that was wrapped whole again.
std::string unwrapped_text(const Screen& screen, int first, int end);
// Likewise, even while the alternate screen covers it.
std::string main_page_text(const Screen& screen);

}  // namespace berth::terminal
