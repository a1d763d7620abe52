#pragma once

#include "files/plan.h"
#include "transfer/host_tree.h"
#include "transfer/progress.h"
#include "transfer/side.h"

namespace berth {

struct SyncOptions {
  files::PlanOptions plan;
  files::IgnoreOptions ignore;
  HistoryOptions history;
  bool dry_run = false;
  bool despite_conflicts = false;  // Make the other changes all the same.
  OnProgress on_progress;
  // Called after both sides are listed, so what changes later is safe whatever it says.
  std::function<files::IsExpendable()> find_expendable;
  std::function<void(const files::Steps&)> before_steps;
};

// Paths are in tree order, and those of folders end in a slash.
struct SyncReport {
  bool applied = false;
  std::vector<std::string> copied;
  std::vector<std::string> removed;
  std::vector<std::string> kept;       // Changed only at the destination.
  std::vector<std::string> lingering;  // Deleted at the source.
  std::vector<std::string> conflicts;
  std::vector<std::string> kept_back;  // Only earlier rules ignore them.
  std::uint64_t bytes = 0;
  std::uint64_t ignored = 0;  // A folder counts as one.
  std::vector<files::Problem> problems;
  std::uint64_t failures = 0;
};

// A folder here and one in a sandbox. Every call blocks.
class SyncPair {
 public:
  SyncPair(LocalSide& host, const std::string& host_path, RemoteSide& guest, const std::string& guest_path);

  // With the baseline that is stored in that folder.
  SyncReport run(const SyncOptions& options, const std::string& baselines);
  using Save = std::function<void(const files::Baseline&)>;
  SyncReport run(const SyncOptions& options, files::Baseline baseline, const Save& save = {});

 private:
  Side& side(files::End end);
  HostTree list_both(const SyncOptions& options, const files::Baseline& baseline);
  void find_digests(const files::Plan& plan);
  std::optional<files::Plan::Results> apply(files::Steps steps, const SyncOptions& options, SyncReport& report);

  LocalSide& host_;
  RemoteSide& guest_;
  std::string host_path_;
  std::array<Location, 2> roots_;
  std::array<files::Listing, 2> listings_;
};

// As if the other side had all that is in this folder now, ignored files too. Empty if there is no such folder.
// Only a file whose stamp could hide a change is read, so the digests of the others are unknown.
files::Baseline baseline_of(const std::string& host_path);

}  // namespace berth
