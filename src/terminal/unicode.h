#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace berth::terminal {

struct Shape {
  std::uint8_t width : 2;
  bool may_join : 1;  // It may belong to the cluster before it. That holds for all of width 0 that are kept.
  bool known : 1;
};

Shape shape_of(char32_t code);

// Whether the character is part of that grapheme cluster, and whether it makes a narrow one wide.
bool continues_cluster(std::u32string_view cluster, char32_t code);
bool widens_cluster(std::u32string_view cluster, char32_t code);

// A character of the DEC line-drawing set.
char32_t line_drawing(char32_t code);

void append_utf8(char32_t code, std::string& text);

}  // namespace berth::terminal
