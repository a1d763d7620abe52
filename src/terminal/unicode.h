#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <string>
#include <string_view>

namespace berth::terminal {

struct alignas(2) Shape {
  std::uint8_t width;
  bool may_join;  // It may belong to the cluster before it. That holds for all of width 0 that are kept.

  bool operator==(const Shape&) const = default;
};

Shape look_up_shape(char32_t code);

inline Shape shape_of(char32_t code) {
  // Only the pages of the scripts in use are ever touched. The empty shape, which controls have, means not yet known.
  static std::array<std::atomic<Shape>, 0x20000> known;
  if (code >= known.size()) return look_up_shape(code);
  Shape shape = known[code].load(std::memory_order_relaxed);
  if (shape == Shape{}) known[code].store(shape = look_up_shape(code), std::memory_order_relaxed);
  return shape;
}

// Whether the character is part of that grapheme cluster, and whether it makes a narrow one wide.
bool continues_cluster(std::u32string_view cluster, char32_t code);
bool widens_cluster(std::u32string_view cluster, char32_t code);

// A character of the DEC line-drawing set.
char32_t line_drawing(char32_t code);

void append_utf8(char32_t code, std::string& text);

}  // namespace berth::terminal
