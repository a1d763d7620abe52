#pragma once

#include <cstdint>

#include "runtime/runtime.h"

namespace berth {

// What the sandboxes that run or are paused may have. 0 is no cap.
struct Caps {
  std::int64_t sandboxes = 0;
  std::int64_t cpus_total = 0;
  std::int64_t cpus_each = 0;
  std::int64_t memory_mb_total = 0;
  std::int64_t memory_mb_each = 0;

  bool operator==(const Caps&) const = default;
};

struct Load {
  void add(std::int64_t more_cpus, std::int64_t more_memory_mb) {
    ++sandboxes;
    cpus += more_cpus;
    memory_mb += more_memory_mb;
  }

  std::int64_t sandboxes = 0;
  std::int64_t cpus = 0;
  std::int64_t memory_mb = 0;
};

// Gives the load with one more sandbox, or fails with the name of the cap that it would pass.
Load require_within(const Caps& caps, Load others, std::int64_t cpus, std::int64_t memory_mb);

// Defaults that no cap refuses to a first sandbox.
Limits lowered_to(const Caps& caps, Limits defaults);

}  // namespace berth
