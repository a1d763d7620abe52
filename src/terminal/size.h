#pragma once

#include <cstdint>

namespace berth {

struct TerminalSize {
  static constexpr std::uint16_t largest = 2000;

  std::uint16_t cols = 120;
  std::uint16_t rows = 40;

  [[nodiscard]] bool valid() const { return cols > 0 && rows > 0 && cols <= largest && rows <= largest; }
  bool operator==(const TerminalSize&) const = default;
};

}  // namespace berth
