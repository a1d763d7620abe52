#include "base/time.h"

#include <fmt/core.h>

#include <array>
#include <ctime>
#include <tuple>

namespace berth {
namespace {

constexpr const char* date_format = "%Y-%m-%dT%H:%M:%S";

std::string date_and_time(std::int64_t ms) {
  const std::time_t seconds = ms / 1000;
  std::tm parts{};
  std::ignore = ::gmtime_r(&seconds, &parts);
  std::array<char, 64> text{};
  const size_t length = std::strftime(text.data(), text.size(), date_format, &parts);
  return {text.data(), length};
}

}  // namespace

std::int64_t unix_ms() {
  return std::chrono::duration_cast<Duration>(std::chrono::system_clock::now().time_since_epoch()).count();
}

std::string rfc3339_seconds(std::int64_t ms) { return date_and_time(ms) + "Z"; }

std::string rfc3339_millis(std::int64_t ms) { return fmt::format("{}.{:03}Z", date_and_time(ms), ms % 1000); }

std::optional<std::int64_t> parse_rfc3339(const std::string& text) {
  std::tm parts{};
  if (::strptime(text.c_str(), date_format, &parts) == nullptr) return std::nullopt;
  return std::int64_t{::timegm(&parts)} * 1000;
}

std::string format_duration(Duration duration) {
  using namespace std::chrono_literals;
  if (duration >= 48h) return fmt::format("{}d", duration / 24h);
  if (duration >= 2h || duration == 1h) return fmt::format("{}h", duration / 1h);
  if (duration >= 2min || duration == 1min) return fmt::format("{}m", duration / 1min);
  if (duration >= 2s || duration == 1s) return fmt::format("{}s", duration / 1s);
  return fmt::format("{}ms", duration.count());
}

}  // namespace berth
