#pragma once

#include <vector>

#include "share/calls.h"
#include "share/guard.h"

namespace berth::share {

// Applies the guard to the repositories of one folder. Paths are relative to it.
class Repositories {
 public:
  static constexpr size_t most_of_guest = 1024;
  static constexpr size_t most_folders_searched = 100'000;

  Repositories(int root, std::string host_path) : root_(root), host_path_(std::move(host_path)) {}

  [[nodiscard]] Guard guard(const std::string& path);
  // For a name that is about to be made, where nothing is. A new .git replaces nothing, and will be the guest's.
  [[nodiscard]] Guard guard_of_new(const std::string& path);
  void note_made(const std::string& path);

  // Refuses if there is a guarded repository beneath, or if that cannot be told.
  void require_none_in(const std::string& folder) const;

 private:
  struct Pinned {
    Fd file;  // Keeps its inode's number from being used again.
    Identity identity;
  };

  [[nodiscard]] Guard guard(const std::string& path, std::string_view new_git);
  [[nodiscard]] bool is_guests(const std::string& git) const;
  [[nodiscard]] bool is_hosts(const std::string& git) const;
  void find_hooks();

  int root_;
  std::string host_path_;
  std::vector<Pinned> of_guest_;
  std::vector<std::string> hooks_;
  std::string hooks_stamp_;
};

}  // namespace berth::share
