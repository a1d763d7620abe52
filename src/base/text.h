#pragma once

#include <charconv>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace berth {

std::string_view trim(std::string_view text);

// Empty pieces are left out.
std::vector<std::string_view> split(std::string_view text, char separator);

// What stands before and after the first separator; the second half is empty if there is none.
std::pair<std::string_view, std::string_view> cut(std::string_view text, char separator);

std::string join(std::span<const std::string> pieces, std::string_view separator);
std::string lower_case(std::string_view text);
std::string_view without_byte_order_mark(std::string_view text);
// Fails if a line ends in CR alone, since a comment would then swallow the lines after it.
void require_line_feeds(std::string_view text, std::string_view file);

// The word that follows `name` on the line that starts with it, as in /proc/meminfo; empty if there is none.
std::string_view field_after(std::string_view lines, std::string_view name);

// The whole text as a decimal number.
template <class Number>
std::optional<Number> parse_number(std::string_view text) {
  Number value{};
  const auto result = std::from_chars(text.begin(), text.end(), value);
  if (result.ec != std::errc() || result.ptr != text.end()) return std::nullopt;
  return value;
}

// How many bytes at the end are the start of a character that is not yet whole.
size_t incomplete_utf8_suffix(std::string_view bytes);

// Each byte that is not part of a valid character becomes U+FFFD.
std::string to_valid_utf8(std::string_view bytes);

// Safe to show on a terminal: control characters other than those in `keep` are spelled out, as in \x1b.
std::string printable(std::string_view bytes, std::string_view keep = {});

}  // namespace berth
