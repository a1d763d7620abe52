#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/time.h"

namespace berth {

inline constexpr std::uint64_t kib = 1024;
inline constexpr std::uint64_t mib = 1024 * kib;
inline constexpr std::uint64_t gib = 1024 * mib;

// Ten years: far enough to mean never, near enough that adding it to a clock cannot overflow.
inline constexpr Duration longest_duration = std::chrono::hours(24 * 3650);

// 500ms, 30s, 1.5h, 1m30s. Fails unless it is above zero.
Duration parse_duration(std::string_view text);

// 512M, 1.5G, 2GiB, or a bare number of `unit`s. Returns whole `unit`s, rounded up. Fails unless it is above zero.
std::uint64_t parse_size(std::string_view text, std::uint64_t unit);

std::string format_size(std::uint64_t bytes);

}  // namespace berth
