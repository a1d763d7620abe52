#pragma once

#include <filesystem>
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
  // A file anywhere, which need not exist. It may have been read already, so a new one counts as changed.
  void watch_file(const std::string& path);
  // So that a log or a build's output wakes nobody.
  void overlook_ignored(const Listing& listing);

  // Blocks until a burst of changes has ended. False at the deadline, which may be now.
  bool wait(Time deadline);

 private:
  int add_watch(const std::string& folder);
  void watch_name(const std::filesystem::path& path);
  bool read_events();

  Fd events_;
  std::unordered_map<int, std::string> folders_;
  std::set<std::string> overlooked_;
  std::set<std::pair<int, std::string>> names_;  // Of the files, each with its folder's watch.
  bool has_new_name_ = false;
};

}  // namespace berth::files
