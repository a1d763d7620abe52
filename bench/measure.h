#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "base/home.h"
#include "base/time.h"

namespace berth::bench {

using Trial = std::function<void()>;
using Words = std::vector<std::string>;

Words operator+(Words first, const Words& second);

// What runs a command in a sandbox; scripts/bench has made the one named bench.
inline Words berth_x(const std::string& sandbox = "bench") { return {"berth", "x", sandbox, "--"}; }
inline Words docker_exec() { return {"docker", "exec", "bench"}; }

// What a trial leaves to be done once its clock has stopped, such as checking a copy or removing a VM.
using Chores = std::vector<Trial>;

struct Schedule {
  int rounds = 1;
  int burst = 1;     // How many times in a row each trial runs in a round.
  Duration pause{};  // Before each burst.
  Trial prepare;     // Likewise, and not timed.
  Chores* chores = nullptr;
  bool warm_up = true;
};

// The median seconds of each trial. They take turns, so that a change in the machine's load meets all alike.
std::vector<double> time_in_turns(const std::vector<Trial>& trials, Schedule schedule);

// The 99th percentile of the seconds of that many runs.
double time_tail(const Trial& trial, int runs, Duration pause);

struct Program {
  Words argv;
  std::uint64_t input_bytes = 0;
  std::uint64_t output_bytes = 0;
};

// Runs it with pipes, and fails unless it takes and prints just that much, and exits with 0.
Trial running(Program program);

// Runs it once, with that descriptor as its input. Fails unless it exits with 0.
std::string output_of(const Words& argv, int input = -1);

// Ends when the program has printed that line, and leaves the wait for its exit as a chore.
Trial awaiting_line(Words argv, std::string line, Chores& chores);

void require_equal(std::string_view what, std::string_view actual, std::string_view expected);

// The least that running a program can cost: posix_spawn and waitpid.
Trial spawning(std::string path);

// One request after another on a kept-alive connection, as in "GET /vms". Fails unless each reply holds `expected`.
Trial requesting(const std::string& socket, const std::string& method_and_target, std::string expected);

// `true` in the sandbox that scripts/bench has made.
Trial buffered_exec(const Home& home);

// The kind is a name in /proc/PID/status or /proc/PID/smaps_rollup.
std::uint64_t resident_bytes(pid_t pid, std::string_view kind = "VmRSS:");

}  // namespace berth::bench
