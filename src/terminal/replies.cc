#include "terminal/replies.h"

#include <algorithm>
#include <array>

namespace berth::terminal {
namespace {

// What follows CSI in a reply: `start`, then numbers with that many semicolons between them, then `end`.
struct CsiReply {
  std::string_view start;
  int semicolons;
  std::string_view end;
};
constexpr int any_count = -1;
constexpr auto csi_replies = std::to_array<CsiReply>({
    {"", 1, "R"},            // The cursor's position. In row 1, xterm's F3 with a modifier looks the same.
    {"?", any_count, "R"},   // Likewise, perhaps with a page.
    {"0", 0, "n"},           // Status.
    {"?997;", 0, "n"},       // Dark or light.
    {"?", any_count, "c"},   // Primary attributes.
    {">", any_count, "c"},   // Secondary attributes.
    {"", 1, "$y"},           // A mode.
    {"?", 1, "$y"},          // A private mode.
    {"?", 0, "u"},           // Kitty's keyboard flags.
    {">4", any_count, "m"},  // modifyOtherKeys.
    {"4;", 1, "t"},          // The window in pixels.
    {"6;", 1, "t"},          // A cell in pixels.
    {"8;", 1, "t"},          // The window in cells.
});

// What follows ESC: colours, the version, tertiary attributes, settings and terminfo capabilities.
constexpr auto string_replies =
    std::to_array<std::string_view>({"]4;", "]10;", "]11;", "]12;", "P>|", "P!|", "P0$r", "P1$r", "P0+r", "P1+r"});

// These take what follows an ESC, and give the length of the rest of the reply, or 0.
size_t csi_reply_size(std::string_view bytes) {
  for (const auto& [start, semicolons, end] : csi_replies) {
    if (!bytes.substr(1).starts_with(start)) continue;
    const std::string_view rest = bytes.substr(1 + start.size());
    const std::string_view numbers = rest.substr(0, rest.find_first_not_of("0123456789;"));
    if (semicolons != any_count && std::ranges::count(numbers, ';') != semicolons) continue;
    if (rest.substr(numbers.size()).starts_with(end)) return 1 + start.size() + numbers.size() + end.size();
  }
  return 0;
}

size_t string_reply_size(std::string_view bytes) {
  if (std::ranges::none_of(string_replies, [&](std::string_view start) { return bytes.starts_with(start); })) return 0;
  const size_t end = std::ranges::find_if(bytes, [](unsigned char byte) { return byte < ' '; }) - bytes.begin();
  if (bytes.substr(end).starts_with("\x1b\\")) return end + 2;
  return bytes[0] == ']' && bytes.substr(end).starts_with('\a') ? end + 1 : 0;
}

}  // namespace

std::string without_replies(std::string_view input) {
  std::string kept;
  size_t copied = 0;
  for (size_t at = input.find('\x1b'); at != std::string_view::npos; at = input.find('\x1b', at)) {
    const std::string_view rest = input.substr(++at);
    if (rest.starts_with("[200~")) {
      at = input.find("\x1b[201~", at);
    } else if (const size_t size = rest.starts_with('[') ? csi_reply_size(rest) : string_reply_size(rest); size > 0) {
      kept += input.substr(copied, at - 1 - copied);
      copied = at += size;
    }
  }
  kept += input.substr(copied);
  return kept;
}

}  // namespace berth::terminal
