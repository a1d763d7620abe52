#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "base/time.h"

namespace berth::bench {

using Trial = std::function<void()>;
using Words = std::vector<std::string>;

Words operator+(Words first, const Words& second);

// What runs a command in the sandbox that scripts/bench has made.
inline Words berth_x() { return {"berth", "x", "bench", "--"}; }
inline Words docker_exec() { return {"docker", "exec", "bench"}; }

struct Schedule {
  int rounds = 1;
  int burst = 1;     // How many times in a row each trial runs in a round.
  Duration pause{};  // Before each burst.
  Trial prepare;     // Likewise, and not timed.
};

// The median seconds of each trial. They take turns, so that a change in the machine's load meets all alike.
std::vector<double> time_in_turns(const std::vector<Trial>& trials, Schedule schedule);

struct Program {
  Words argv;
  std::uint64_t input_bytes = 0;
  std::uint64_t output_bytes = 0;
};

// Runs it with pipes, and fails unless it takes and prints just that much, and exits with 0.
Trial running(Program program);

// Runs it once, with that descriptor as its input. Fails unless it exits with 0.
std::string output_of(const Words& argv, int input = -1);

// The least that running a program can cost: posix_spawn and waitpid.
Trial spawning(std::string path);

// One request after another on a kept-alive connection, as in "GET /vms". Fails unless each reply holds `expected`.
Trial requesting(const std::string& socket, const std::string& method_and_target, std::string expected);

std::uint64_t resident_bytes(pid_t pid);

}  // namespace berth::bench
