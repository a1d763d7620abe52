#pragma once

#include <csignal>
#include <optional>
#include <span>

#include "async/descriptor.h"

namespace berth {

// While this lives, the given signals are read from it instead of acting on the process.
class Signals {
 public:
  Signals(Loop& loop, std::span<const int> signals);
  ~Signals() { unblock(); }

  // Nothing once closed, or at the deadline.
  Task<std::optional<int>> next(Time deadline = never);
  void close() { queue_.close(); }
  // Lets the signals act again, beginning with any that were not read.
  void unblock();

 private:
  sigset_t newly_blocked_{};
  Descriptor queue_;
};

// Makes a write to a closed peer an error in this thread, where it would have ended the process.
void block_broken_pipe_signal();

}  // namespace berth
