#include "report.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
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
  times(work, seconds[0], seconds[1], goal);
}

void Report::times(std::string_view work, double our_seconds, double their_seconds, const Goal& goal) {
  const double ratio = goal.is_floor ? our_seconds / their_seconds : their_seconds / our_seconds;
  const bool met = goal.is_floor ? ratio <= goal.ratio : ratio >= goal.ratio;
  const std::string target =
      fmt::format("{}{}x: {}", goal.is_floor ? "within " : "", goal.ratio, met ? "met" : "missed");
  row(work, time_of(our_seconds), goal.peer, time_of(their_seconds),
      fmt::format("{:.{}f}x {}", ratio, ratio < 10 ? 2 : 0, goal.is_floor ? "the floor" : "as fast"),
      goal.ratio > 0 ? target : "");
}

void Report::compare_hot_and_cold(const std::string& work, const Trial& ours, const Trial& theirs, const Goal& goal,
                                  Schedule hot) const {
  compare(work, ours, theirs, goal, hot);
  compare(work + ", after a pause", ours, theirs, goal, {.rounds = 21, .pause = 300ms});
}

void Report::alone(std::string_view work, double ours, std::string_view unit, std::optional<double> most) {
  row(work, fmt::format("{:.2f}{}", ours, unit), "", "", "",
      most ? fmt::format("{}{}: {}", *most, unit, ours <= *most ? "met" : "missed") : "");
}

void Report::tail(std::string_view work, const Trial& ours, int runs, Duration pause, Duration most) {
  alone(work, time_tail(ours, runs, pause) * 1e3, " ms", static_cast<double>(most.count()));
}

void Report::memory(std::string_view work, std::uint64_t ours, std::string_view peer, std::uint64_t theirs,
                    double most) {
  const auto megabytes = [](std::uint64_t bytes) { return static_cast<double>(bytes) / 1e6; };
  row(work, fmt::format("{:.1f} MB", megabytes(ours)), peer, fmt::format("{:.1f} MB", megabytes(theirs)),
      fmt::format("{:.1f}x as small", megabytes(theirs) / megabytes(ours)),
      fmt::format("{} MB: {}", most, megabytes(ours) <= most ? "met" : "missed"));
}

}  // namespace berth::bench
