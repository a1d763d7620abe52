#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string_view>

#include "async/loop.h"
#include "base/fd.h"
#include "base/time.h"

namespace berth {

// A descriptor that tasks can wait on: one reader and one writer at a time. It is made non-blocking.
class Descriptor {
 public:
  Descriptor(Loop& loop, Fd fd);
  Descriptor(Descriptor&&) = default;
  ~Descriptor() { close(); }

  // -1 once closed.
  [[nodiscard]] int get() const;

  // 0 at the end, on an error, or when closed or interrupted; nothing at the deadline.
  Task<std::optional<size_t>> read_some(std::span<char> buffer, Time deadline = never);

  // False when closed or interrupted, or at the deadline. True is only a hint to try: Asio may pass on an event that
  // was meant for a descriptor that has just been closed.
  Task<bool> maybe_readable(Time deadline = never);
  Task<bool> maybe_writable(Time deadline = never);
  // True is certain here, at the cost of a system call. It is for a pidfd, where there is nothing to try.
  Task<bool> readable(Time deadline = never);

  // Ends a read or a wait for one that is under way. A later one is not affected.
  void interrupt_read();
  void close();

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace berth
