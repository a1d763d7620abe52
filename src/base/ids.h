#pragma once

#include <cstdint>
#include <string>

namespace berth {

std::uint64_t random_number();
std::string random_hex(size_t digits);

// Ordered by time of making. The last group is wholly random.
std::string make_uuid_v7();

}  // namespace berth
