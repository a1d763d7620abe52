#pragma once

#include <cstddef>
#include <cstdint>

namespace berth {

// What the kernel says about a terminal's foreground job.
struct InputProbe {
  enum class Wait : std::uint8_t {
    no,     // Also while typed input is unread, and if the job may not be inspected.
    polls,  // A thread watches the terminal, perhaps among other things.
    reads,  // A thread is blocked reading it.
  };
  Wait wait = Wait::no;
  // The waiter has a runnable thread, or a descendant in the job that runs or sleeps, and is not blocked reading.
  bool others_work = false;
};

// Needs CAP_SYS_PTRACE, or the job's user and the right to trace it. Blocks briefly, and never throws.
InputProbe probe_input(int terminal_master) noexcept;

// The typed bytes that a read would return. In canonical mode, a line counts only once it has ended.
size_t unread_input(int terminal_master) noexcept;

}  // namespace berth
