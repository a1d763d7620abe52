#include "base/units.h"

#include <cmath>
#include <initializer_list>

#include "base/error.h"
#include "base/text.h"

namespace berth {
namespace {

constexpr std::string_view digits = "0123456789.";

struct Unit {
  std::string_view name;
  double value;
};

// Takes a number and its unit off the front of `text`.
std::optional<double> take_quantity(std::string_view& text, std::initializer_list<Unit> units) {
  const std::string_view number = text.substr(0, text.find_first_not_of(digits));
  text.remove_prefix(number.size());
  const std::string_view name = text.substr(0, text.find_first_of(digits));
  text.remove_prefix(name.size());
  const auto amount = parse_number<double>(number);
  for (const Unit& unit : units) {
    if (amount && unit.name == trim(name)) return *amount * unit.value;
  }
  return std::nullopt;
}

}  // namespace

Duration parse_duration(std::string_view text) {
  double total = 0;
  for (std::string_view rest = text; !rest.empty();) {
    const auto part = take_quantity(rest, {{"ms", 1}, {"s", 1e3}, {"m", 6e4}, {"h", 36e5}, {"d", 864e5}});
    if (!part) fail(Fault::invalid, "\"{}\" is not a duration; write one like 500ms, 30s, 5m or 2h", text);
    total += *part;
  }
  if (total <= 0 || total > static_cast<double>(longest_duration.count())) {
    fail(Fault::invalid, "the duration \"{}\" must be above zero and at most ten years", text);
  }
  return Duration(std::llround(std::ceil(total)));
}

std::uint64_t parse_size(std::string_view text, std::uint64_t unit) {
  const std::string lowered = lower_case(text);
  std::string_view rest = lowered;
  for (const std::string_view suffix : {"ib", "i", "b"}) {
    if (!rest.ends_with(suffix) || rest.find_first_of("kmgt") == std::string_view::npos) continue;
    rest.remove_suffix(suffix.size());
    break;
  }
  const auto bare = static_cast<double>(unit);
  const auto bytes = take_quantity(rest, {{"", bare}, {"k", 0x1p10}, {"m", 0x1p20}, {"g", 0x1p30}, {"t", 0x1p40}});
  if (!bytes || !rest.empty() || *bytes <= 0 || *bytes > 0x1p50) {
    fail(Fault::invalid, "\"{}\" is not a size; write one like 512M or 2G", text);
  }
  return std::llround(std::ceil(*bytes / bare));
}

std::string format_size(std::uint64_t bytes) {
  const auto in = [bytes](std::uint64_t unit) {
    return std::round(static_cast<double>(bytes) * 10 / static_cast<double>(unit)) / 10;
  };
  if (bytes >= gib) return fmt::format("{} GiB", in(gib));
  if (bytes >= mib) return fmt::format("{} MiB", in(mib));
  if (bytes >= kib) return fmt::format("{} KiB", in(kib));
  return fmt::format("{} B", bytes);
}

}  // namespace berth
