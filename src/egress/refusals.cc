#include "egress/refusals.h"

#include "base/error.h"
#include "base/fd.h"
#include "base/units.h"

namespace berth::egress {

void Refusals::note(const std::string& what) {
  constexpr size_t most_remembered = 1000;
  const std::scoped_lock lock(mutex_);
  if (noted_.size() >= most_remembered) noted_.clear();
  Time& quiet_until = noted_[what];
  if (Clock::now() < quiet_until) return;
  quiet_until = after(std::chrono::minutes(1));
  if (std::cmp_greater(::lseek(file_, 0, SEEK_END), mib)) std::ignore = ::ftruncate(file_, 0);
  std::ignore = write_all(file_, fmt::format("{} network: refused {}\n", rfc3339_seconds(unix_ms()), what));
}

}  // namespace berth::egress
