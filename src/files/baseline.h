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
};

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
