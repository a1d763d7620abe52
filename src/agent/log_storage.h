#pragma once

#include <span>

#include "base/fd.h"

namespace berth {

// The memory of a session's log. It is a memfd so that it can outlive an exec, and costs only the pages in use.
class LogStorage {
 public:
  explicit LogStorage(size_t size);
  LogStorage(const LogStorage&) = delete;
  ~LogStorage();

  [[nodiscard]] std::span<char> bytes() const { return bytes_; }

 private:
  Fd file_;
  std::span<char> bytes_;
};

}  // namespace berth
