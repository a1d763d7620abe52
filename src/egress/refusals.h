#pragma once

#include <map>
#include <mutex>
#include <string>

#include "base/time.h"

namespace berth::egress {

// The log of what was refused. A line is not repeated within a minute, and the file begins anew at 1 MiB. For any
// thread.
class Refusals {
 public:
  explicit Refusals(int file) : file_(file) {}
  void note(const std::string& what);

 private:
  int file_;
  std::mutex mutex_;
  std::map<std::string, Time> noted_;
};

}  // namespace berth::egress
