#pragma once

#include <string>

#include "terminal/screen.h"

namespace berth {

// The rows with their colours and attributes, and no other sequence, so that it is safe to print.
std::string screen_as_ansi(const terminal::Screen& screen);
// A JSON array of rows, each an array of runs of like cells.
std::string screen_as_cells(const terminal::Screen& screen);
std::string screen_as_svg(const terminal::Screen& screen);

}  // namespace berth
