#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "base/fd.h"

// How the messages of FUSE travel between a guest's kernel and its server. Calls block.
namespace berth::share {

inline constexpr size_t largest_transfer = size_t{1} << 20;
inline constexpr size_t largest_message = largest_transfer + 4096;

enum class Carrier : std::uint8_t {
  device,  // /dev/fuse, which gives a message to each read.
  stream,
};

// Empty at the end, and if a stream's message does not fit.
std::string_view read_message(int source, Carrier carrier, std::span<char> buffer);

// In a VM: carries requests and replies between a mounted /dev/fuse and a serial port, on threads of its own.
void start_relay(Fd device, Fd port);

}  // namespace berth::share
