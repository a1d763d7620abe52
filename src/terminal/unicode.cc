#include "terminal/unicode.h"

#include <utf8proc.h>

#include <boost/nowide/utf/utf.hpp>
#include <iterator>

namespace berth::terminal {
namespace {

const utf8proc_property_t& property_of(char32_t code) { return *::utf8proc_get_property(static_cast<int>(code)); }

}  // namespace

Shape look_up_shape(char32_t code) {
  const utf8proc_property_t& property = property_of(code);
  const auto width = static_cast<std::uint8_t>(property.charwidth);
  if (property.category == UTF8PROC_CATEGORY_CC) return {};
  switch (property.boundclass) {
    // The C library gives these no width, and programs count by that.
    case UTF8PROC_BOUNDCLASS_V:
    case UTF8PROC_BOUNDCLASS_T: return {0, true};
    case UTF8PROC_BOUNDCLASS_EXTEND:
    case UTF8PROC_BOUNDCLASS_EXTENDED_PICTOGRAPHIC:
    case UTF8PROC_BOUNDCLASS_REGIONAL_INDICATOR: return {width, true};
    default: break;
  }
  if (property.category == UTF8PROC_CATEGORY_MC) return {1, false};
  return {width, width == 0};
}

bool continues_cluster(std::u32string_view cluster, char32_t code) {
  utf8proc_int32_t state = 0;
  bool breaks = true;
  for (size_t index = 0; index < cluster.size(); ++index) {
    const char32_t next = index + 1 < cluster.size() ? cluster[index + 1] : code;
    breaks = ::utf8proc_grapheme_break_stateful(static_cast<int>(cluster[index]), static_cast<int>(next), &state);
  }
  return !breaks;
}

bool widens_cluster(std::u32string_view cluster, char32_t code) {
  constexpr char32_t emoji_presentation = 0xFE0F;
  if (shape_of(code).width > 0) return true;
  const bool keycap = std::u32string_view(U"#*0123456789").find(cluster.front()) != std::u32string_view::npos;
  return code == emoji_presentation &&
         (keycap || property_of(cluster.front()).boundclass == UTF8PROC_BOUNDCLASS_EXTENDED_PICTOGRAPHIC);
}

char32_t line_drawing(char32_t code) {
  constexpr std::u32string_view from_backtick = U"◆▒␉␌␍␊°±␤␋┘┐┌└┼⎺⎻─⎼⎽├┤┴┬│≤≥π≠£·";
  return code >= '`' && code <= '~' ? from_backtick[code - '`'] : code;
}

void append_utf8(char32_t code, std::string& text) {
  boost::nowide::utf::utf_traits<char>::encode(code, std::back_inserter(text));
}

}  // namespace berth::terminal
