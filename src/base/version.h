#pragma once

#include <string_view>

namespace berth {

std::string_view version();

#if defined(__aarch64__)
inline constexpr const char* host_architecture = "arm64";
#else
inline constexpr const char* host_architecture = "amd64";
#endif

}  // namespace berth
