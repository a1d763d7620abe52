#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "measure.h"

namespace berth::bench {

// How many times better than the peer; against a floor, that is below 1.
struct Goal {
  std::string peer;
  double ratio = 0;  // 0 if none is set.
  bool is_floor = false;
};

// Prints a table, with the rows that have one of the filters in their name, or all if there is none.
class Report {
 public:
  explicit Report(Words filters);

  [[nodiscard]] bool wants(std::string_view work) const;

  void compare(const std::string& work, const Trial& ours, const Trial& theirs, const Goal& goal,
               Schedule schedule) const;

  // Caches cool and cores sleep during a pause, and an agent's commands come after one.
  void compare_hot_and_cold(const std::string& work, const Trial& ours, const Trial& theirs, const Goal& goal,
                            Schedule hot) const;

  static void times(std::string_view work, double our_seconds, double their_seconds, const Goal& goal);

  // A figure that has no peer.
  static void alone(std::string_view work, double ours, std::string_view unit, std::optional<double> most = {});

  // The 99th percentile of that many runs, beside a limit.
  static void tail(std::string_view work, const Trial& ours, int runs, Duration pause, Duration most);

  static void memory(std::string_view work, std::uint64_t ours, std::string_view peer, std::uint64_t theirs,
                     double most);

 private:
  Words filters_;
};

}  // namespace berth::bench
