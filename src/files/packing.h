#pragma once

#include <string>
#include <string_view>

// A struct as bytes, for listings and baselines, which JSON would make several times slower. Members follow each other
// in order, numbers are little-endian at their own width, and a string or a list follows its length in 4 bytes.
namespace berth::files {

inline constexpr size_t largest_packed = size_t{512} << 20;

template <class Value>
std::string pack(const Value& value);

// Fails if the bytes are too few or too many, or if a list is longer than a listing may be.
template <class Value>
Value unpack(std::string_view bytes);

}  // namespace berth::files
