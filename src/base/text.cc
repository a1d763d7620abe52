#include "base/text.h"

#include <fmt/core.h>
#include <boost/nowide/utf/utf.hpp>

#include <algorithm>

#include "base/error.h"

namespace berth {
namespace {

namespace utf = boost::nowide::utf;

struct Character {
  utf::code_point code;  // Or utf::illegal or utf::incomplete, and then `bytes` is one byte.
  std::string_view bytes;
  [[nodiscard]] bool valid() const { return code != utf::illegal && code != utf::incomplete; }
};

Character first_character(std::string_view text) {
  std::string_view::const_iterator next = text.begin();
  Character character{utf::utf_traits<char>::decode(next, text.end())};
  character.bytes = text.substr(0, character.valid() ? next - text.begin() : 1);
  return character;
}

}  // namespace

std::string_view trim(std::string_view text) {
  constexpr std::string_view space = " \t\r\n";
  const size_t first = text.find_first_not_of(space);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(space) - first + 1);
}

std::pair<std::string_view, std::string_view> cut(std::string_view text, char separator) {
  const size_t at = text.find(separator);
  if (at == std::string_view::npos) return {text, {}};
  return {text.substr(0, at), text.substr(at + 1)};
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  while (!text.empty()) {
    const auto [piece, rest] = cut(text, separator);
    if (!piece.empty()) pieces.push_back(piece);
    text = rest;
  }
  return pieces;
}

std::string join(std::span<const std::string> pieces, std::string_view separator) {
  return fmt::format("{}", fmt::join(pieces, separator));
}

std::string lower_case(std::string_view text) {
  std::string lowered(text);
  for (char& letter : lowered) {
    if (letter >= 'A' && letter <= 'Z') letter += 'a' - 'A';
  }
  return lowered;
}

std::string_view without_byte_order_mark(std::string_view text) {
  return text.starts_with("\xEF\xBB\xBF") ? text.substr(3) : text;
}

void require_line_feeds(std::string_view text, std::string_view file) {
  if (std::ranges::any_of(split(text, '\n'), [](auto line) { return trim(line).find('\r') != line.npos; })) {
    fail(Fault::invalid, "{} has lines that end in CR alone; save it with LF or CRLF", file);
  }
}

std::string_view field_after(std::string_view lines, std::string_view name) {
  for (const std::string_view line : split(lines, '\n')) {
    if (line.starts_with(name)) return cut(trim(line.substr(name.size())), ' ').first;
  }
  return {};
}

size_t incomplete_utf8_suffix(std::string_view bytes) {
  for (size_t size = std::min<size_t>(3, bytes.size()); size > 0; --size) {
    if (first_character(bytes.substr(bytes.size() - size)).code == utf::incomplete) return size;
  }
  return 0;
}

std::string to_valid_utf8(std::string_view bytes) {
  std::string text;
  size_t copied = 0;
  for (size_t at = 0; at < bytes.size();) {
    const Character character = first_character(bytes.substr(at));
    if (!character.valid()) {
      text.append(bytes.substr(copied, at - copied)).append("\uFFFD");
      copied = at + 1;
    }
    at += character.bytes.size();
  }
  text.append(bytes.substr(copied));
  return text;
}

std::string printable(std::string_view bytes, std::string_view keep) {
  std::string text;
  while (!bytes.empty()) {
    const Character character = first_character(bytes);
    const bool control = character.code < 0x20 || (character.code >= 0x7F && character.code < 0xA0);
    if (character.valid() && (!control || keep.find(character.bytes) != std::string_view::npos)) {
      text += character.bytes;
    } else {
      for (const unsigned char byte : character.bytes) text += fmt::format("\\x{:02x}", byte);
    }
    bytes.remove_prefix(character.bytes.size());
  }
  return text;
}

}  // namespace berth
