#pragma once

#include <string>
#include <vector>

#include "base/fd.h"
#include "files/entry.h"
#include "files/ignore.h"

namespace berth::files {

// Indexes what is kept for each side.
enum End : std::uint8_t { host_end, guest_end };

// The last version of a path that both sides had.
struct Synced {
  std::string path;
  Version version;
  std::array<std::uint16_t, 2> modes{};  // They may differ, as two umasks do.
  std::array<Stamp, 2> stamps{};         // A file that has this stamp has this content. 0 if none is known.
  // A run was about to change it on that side, where it had that stamp, and has not said what came of it.
  bool in_doubt = false;
  End doubted_side = host_end;
  Stamp stamp_before = 0;
};

struct Baseline {
  IgnoreSources rules;        // Of the last run, with which the guest can begin before the host has found its own.
  std::vector<Synced> paths;  // In tree order.
  std::array<std::uint64_t, 2> births{};  // Of the two roots.
  std::vector<std::string> guarded;       // What the host ignored when a pull changed its rules. Sorted.
};

// For a root that is not the one of the last run, as a tmpfs is after a restart: what it lacks was never deleted.
void forget_missing(Baseline& baseline, const Listing& listing);

// A guest must not get an ignored file by editing the rule that ignores it. The first is for the steps of a pull. The
// second marks those paths as ignored, and gives the ones that were not.
void guard_if_rules_change(Baseline& baseline, const Steps& steps, const Listing& host);
std::vector<std::string> hold_back(const Baseline& baseline, Listing& host);

// The stored baseline of one pair of folders. While it lives, no other run can have it.
class BaselineFile {
 public:
  static constexpr std::uint64_t current_version = 1;

  // Waits for a run that is under way.
  BaselineFile(const std::string& folder, std::string_view host_root, std::string_view guest_root);

  // Empty if there is none yet.
  Baseline load();
  // It is on the disk when this returns.
  void save(const Baseline& baseline);

 private:
  std::string path_;
  Fd lock_;
  std::string stored_;
};

}  // namespace berth::files
