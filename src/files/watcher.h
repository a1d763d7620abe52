#pragma once

#include <set>
#include <string>
#include <unordered_map>

#include "base/fd.h"
#include "files/entry.h"

namespace berth::files {

// Tells when a tree may have changed since it was scanned.
class Watcher {
 public:
  Watcher();

  // For each folder of a scan, before its names are read.
  void watch(int folder, const std::string& path);
  // So that a log or a build's output wakes nobody.
  void overlook_ignored(const Listing& listing);

  // Blocks until a burst of changes has ended. False at the deadline.
  bool wait(Time deadline);

 private:
  bool read_events();

  Fd events_;
  std::unordered_map<int, std::string> folders_;
  std::set<std::string> overlooked_;
};

}  // namespace berth::files
