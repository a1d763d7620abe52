#include "report.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <thread>
#include <tuple>

namespace berth::bench {
namespace {

using namespace std::chrono_literals;

std::string time_of(double seconds) {
  const int decimals = seconds < 0.0001 ? 3 : 2;
  return fmt::format("{:.{}f} ms", seconds * 1e3, seconds < 0.01 ? decimals : 0);
}

template <class... Cells>
void row(const Cells&... cells) {
  fmt::print("| {} | {} | {} | {} | {} | {} |\n", cells...);
  std::ignore = std::fflush(stdout);
}

}  // namespace

Report::Report(Words filters) : filters_(std::move(filters)) {
  fmt::print("\n| Work | berth | Peer | Its figure | Ratio | Target |\n|---|--:|---|--:|--:|---|\n");
}

bool Report::wants(std::string_view work) const {
  return filters_.empty() || std::ranges::any_of(filters_, [&](auto& word) { return work.find(word) != work.npos; });
}

void Report::compare(const std::string& work, const Trial& ours, const Trial& theirs, const Goal& goal,
                     Schedule schedule) const {
  if (!wants(work)) return;
  const auto seconds = time_in_turns({ours, theirs}, schedule);
  const double ratio = goal.is_floor ? seconds[0] / seconds[1] : seconds[1] / seconds[0];
  const bool met = goal.is_floor ? ratio <= goal.ratio : ratio >= goal.ratio;
  const std::string target =
      fmt::format("{}{}x: {}", goal.is_floor ? "within " : "", goal.ratio, met ? "met" : "missed");
  row(work, time_of(seconds[0]), goal.peer, time_of(seconds[1]),
      fmt::format("{:.{}f}x {}", ratio, ratio < 10 ? 2 : 0, goal.is_floor ? "the floor" : "as fast"),
      goal.ratio > 0 ? target : "");
}

void Report::compare_hot_and_cold(const std::string& work, const Trial& ours, const Trial& theirs, const Goal& goal,
                                  Schedule hot) const {
  compare(work, ours, theirs, goal, hot);
  compare(work + ", after a pause", ours, theirs, goal, {.rounds = 21, .pause = 300ms});
}

void Report::tail(std::string_view work, const Trial& ours, int runs, Duration pause, Duration most) {
  std::vector<std::chrono::duration<double>> times;
  for (; runs > 0; --runs) {
    std::this_thread::sleep_for(pause);
    const Time start = Clock::now();
    ours();
    times.emplace_back(Clock::now() - start);
  }
  std::ranges::sort(times);
  const auto slow = times.at(times.size() * 99 / 100);
  row(work, time_of(slow.count()), "", "", "", fmt::format("{} ms: {}", most.count(), slow <= most ? "met" : "missed"));
}

void Report::memory(std::string_view work, std::uint64_t ours, std::string_view peer, std::uint64_t theirs,
                    double most) {
  const auto megabytes = [](std::uint64_t bytes) { return static_cast<double>(bytes) / 1e6; };
  row(work, fmt::format("{:.1f} MB", megabytes(ours)), peer, fmt::format("{:.1f} MB", megabytes(theirs)),
      fmt::format("{:.1f}x as small", megabytes(theirs) / megabytes(ours)),
      fmt::format("{} MB: {}", most, megabytes(ours) <= most ? "met" : "missed"));
}

}  // namespace berth::bench
