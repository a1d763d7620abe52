#pragma once

#include <algorithm>
#include <cstdint>

namespace berth {

struct TerminalSize {
  static constexpr int largest = 2000;
  // A few bytes of output can touch every cell, so this bounds what a byte costs.
  static constexpr int most_cells = 120'000;

  // The size itself if it is allowed. Rows give way first, since lines would wrap wrongly with fewer columns.
  static constexpr TerminalSize nearest(int cols, int rows) {
    cols = std::clamp(cols, 1, largest);
    rows = std::clamp(rows, 1, std::min(largest, most_cells / cols));
    return {static_cast<std::uint16_t>(cols), static_cast<std::uint16_t>(rows)};
  }

  std::uint16_t cols = 120;
  std::uint16_t rows = 40;

  bool operator==(const TerminalSize&) const = default;
};

}  // namespace berth
