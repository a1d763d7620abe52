#pragma once

#include <gmock/gmock.h>

#include <random>
#include <string>
#include <string_view>

#include "base/error.h"

namespace berth::test {

// Matches a function that throws an Error with that text.
inline auto fails_with(const std::string& text) { return testing::ThrowsMessage<Error>(testing::HasSubstr(text)); }

inline std::string random_bytes(std::mt19937& random, size_t size) {
  std::string bytes(size, '\0');
  for (char& byte : bytes) byte = static_cast<char>(random());
  return bytes;
}

}  // namespace berth::test
