#pragma once

#include <atomic>
#include <cstdint>
#include <optional>

#include "base/fd.h"
#include "protocol/agent_messages.h"

namespace berth {

// What holds for every command of one agent.
struct LaunchSettings {
  GuestSetup guest;
  unsigned long descriptor_limit = 0;  // The soft limit from before the agent raised its own.
  bool is_init = false;
};

// The agent's ends of a command's streams. For a terminal, `in` and `out` are both its master.
struct Launched {
  Fd in;
  Fd out;
  Fd err;
  std::optional<Outcome> failure;
};

// For the default user, if the image has none. A failure is only logged.
void make_working_folder(const GuestSetup& guest);

// Turns a command into a process, or into the reason why it cannot be one. Blocks, so it belongs on a worker.
Launched launch(const Command& command, const LaunchSettings& settings, std::uint64_t tree_mark,
                std::atomic<pid_t>& pid);

}  // namespace berth
