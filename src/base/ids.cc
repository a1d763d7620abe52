#include "base/ids.h"

#include <sys/random.h>

#include "base/error.h"
#include "base/time.h"

namespace berth {

std::uint64_t random_number() {
  std::uint64_t number = 0;
  check(::getrandom(&number, sizeof number, 0), "cannot get random bytes");
  return number;
}

std::string random_hex(size_t digits) {
  std::string text;
  while (text.size() < digits) text += fmt::format("{:016x}", random_number());
  text.resize(digits);
  return text;
}

std::string make_uuid_v7() {
  const std::int64_t now = unix_ms();
  const std::uint64_t variant = 0x8000 | (random_number() & 0x3FFF);
  return fmt::format("{:08x}-{:04x}-7{}-{:04x}-{}", now >> 16, now & 0xFFFF, random_hex(3), variant, random_hex(12));
}

}  // namespace berth
