#pragma once

#include <array>
#include <cstdint>

namespace berth::terminal {

// xterm's colours, as 0xRRGGBB, light on dark.

inline constexpr std::uint32_t usual_foreground = 0xe5e5e5;
inline constexpr std::uint32_t usual_background = 0x000000;

constexpr std::uint32_t palette_color(std::uint8_t index) {
  constexpr std::array<std::uint32_t, 16> basic{0x000000, 0xcd0000, 0x00cd00, 0xcdcd00, 0x0000ee, 0xcd00cd,
                                                0x00cdcd, 0xe5e5e5, 0x7f7f7f, 0xff0000, 0x00ff00, 0xffff00,
                                                0x5c5cff, 0xff00ff, 0x00ffff, 0xffffff};
  if (index < 16) return basic.at(index);
  if (index >= 232) return (8 + ((index - 232) * 10)) * 0x010101;
  const auto level = [](int step) { return step == 0 ? 0U : 55U + (step * 40); };
  const int cube = index - 16;
  return (level(cube / 36) << 16U) | (level(cube / 6 % 6) << 8U) | level(cube % 6);
}

}  // namespace berth::terminal
