#pragma once

#include <string>

#include "transfer/sync.h"

namespace berth {

// On stderr, if that is a terminal and the transfer takes a while. It is wiped off at the end.
class ProgressBar {
 public:
  ProgressBar() = default;
  ProgressBar(const ProgressBar&) = delete;
  ~ProgressBar();

  // Empty if nobody would see it.
  OnProgress updater();

 private:
  Time started_ = Clock::now();
  Time next_draw_ = after(std::chrono::milliseconds(500));
  bool drawn_ = false;
};

// The first few, and how many more there are.
std::string name_some(const std::vector<std::string>& paths);

std::string format_progress(const Progress& progress, Duration elapsed, size_t width);

// Each on a line of stderr. Gives the exit status.
int tell_problems(const std::vector<files::Problem>& problems, std::uint64_t failures);

// On stderr, with the way to let them go.
void tell_kept_back(const SyncReport& report);

enum class Detail : std::uint8_t { usual, every_path };
// A line for each path that the user should know of, and a summary.
std::string format_sync(const SyncReport& report, Detail detail, bool dry_run);
std::string sync_as_json(const SyncReport& report);

}  // namespace berth
