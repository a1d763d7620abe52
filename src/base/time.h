#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace berth {

using Clock = std::chrono::steady_clock;
using Time = Clock::time_point;
using Duration = std::chrono::milliseconds;

inline constexpr Time never = Time::max();

inline Time after(Duration duration) { return Clock::now() + duration; }
inline Duration since(Time time) { return std::chrono::duration_cast<Duration>(Clock::now() - time); }

// Wall-clock time, in milliseconds since 1970.
std::int64_t unix_ms();

std::string rfc3339_seconds(std::int64_t ms);
std::string rfc3339_millis(std::int64_t ms);
std::optional<std::int64_t> parse_rfc3339(const std::string& text);

// In its largest unit, rounded down: 500ms, 30s, 5m, 2h, 3d.
std::string format_duration(Duration duration);

}  // namespace berth
