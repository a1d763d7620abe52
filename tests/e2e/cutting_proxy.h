#pragma once

#include <atomic>
#include <cstdint>
#include <thread>

#include "base/fd.h"

namespace berth::test {

// A bad network on loopback. It takes one connection at a time, passes on a random number of its bytes, up to
// `most_bytes` in both directions together, and then cuts it.
class CuttingProxy {
 public:
  CuttingProxy(int target_port, size_t most_bytes, std::uint32_t seed);
  CuttingProxy(const CuttingProxy&) = delete;
  ~CuttingProxy();

  [[nodiscard]] int port() const;
  [[nodiscard]] int cuts() const { return cuts_; }

 private:
  void serve(int target_port, size_t most_bytes, std::uint32_t seed);

  Fd listener_;
  std::atomic<int> cuts_ = 0;
  std::thread thread_;
};

}  // namespace berth::test
