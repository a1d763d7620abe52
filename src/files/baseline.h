#pragma once

#include <string>
#include <vector>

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
};

// For a root that is not the one of the last run, as a tmpfs is after a restart: what it lacks was never deleted.
void forget_missing(Baseline& baseline, const Listing& listing);

}  // namespace berth::files
