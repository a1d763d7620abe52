#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "runtime/runtime.h"

namespace berth {

// A cgroup: for each controller, the folder that holds its files, or nothing where we may not use it.
// With cgroup v2 they are all one folder.
struct Cgroup {
  // The place where this process may make cgroups. Blocks.
  static Cgroup find_parent();

  [[nodiscard]] Cgroup child(const std::string& name) const;
  [[nodiscard]] std::vector<std::string> folders() const;

  // Leaves out the limits whose controllers are missing.
  void create(const Limits& limits) const;

  // Whether it has limits for the guest to read, and the guest may pass the folders above it, as a mount needs.
  [[nodiscard]] bool can_be_shown() const;
  // False while a process is still in it.
  [[nodiscard]] bool remove() const;

  void request_freeze(bool frozen) const;
  [[nodiscard]] bool frozen() const;

  // Without the cache that the kernel can drop at once.
  [[nodiscard]] std::optional<std::uint64_t> memory_used() const;
  [[nodiscard]] std::optional<std::uint64_t> process_count() const;

  bool unified = false;
  std::string memory;
  std::string pids;
  std::string cpu;
  std::string freezer;
};

// The folder of a process's own cgroup, from the text of its /proc files. An empty controller means cgroup v2.
struct OwnCgroup {
  std::string mount_point;
  std::string folder;
};
std::optional<OwnCgroup> find_own_cgroup(std::string_view mountinfo, std::string_view cgroups,
                                         std::string_view controller);

}  // namespace berth
