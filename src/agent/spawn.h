#pragma once

#include <sys/resource.h>

#include <array>
#include <atomic>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "agent/account.h"

namespace berth {

struct ResourceLimit {
  int resource;
  rlimit limit;
};

struct SpawnPlan {
  std::vector<std::string> programs;  // Tried in order, like `folders`.
  std::vector<std::string> folders;
  std::vector<std::string> argv;
  std::vector<std::string> environment;
  std::optional<Account> become;
  std::array<int, 3> stdio{};
  bool terminal = false;
  std::vector<ResourceLimit> limits;

  // The command gives way to the agent for memory and CPU, and cannot trace it.
  bool shield_agent = false;
};

struct SpawnFailure {
  enum class Step : std::uint8_t { fork, prepare, user, folder, exec };
  Step step;
  int cause;
};

// Starts a process in a session of its own, and blocks until its exec. `pid` is set before the child runs, so that
// whoever reaps it can tell whose it is; that holds for a child that fails, too.
std::optional<SpawnFailure> spawn(const SpawnPlan& plan, std::atomic<pid_t>& pid);

}  // namespace berth
