#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/process.h"

// A program with threads cannot enter a user namespace, so berthd starts itself again for the steps that need one:
//
//   hold                    makes a namespace, and lives until its stdin closes
//   layer PATH USERS        builds the host image's layer, with the agent read from descriptor 3
//   tree PATH               makes the folders of an empty tree
//   unpack PATH LAST_ID     applies the layer that descriptor 3 gives
//   copy BOX TREE           copies what a container has changed
//   disk TREE...            fills descriptor 3 with an ext4 of those trees, for a VM
//   remove PATH             removes a tree, whoever in the guest owns its files
//   launch PLAN             mounts a container's file systems, and becomes its OCI runtime
//
// All but `hold` get the staging namespace as stdin, act as its root, and start in the store.
namespace berth {

inline constexpr std::string_view helper_word = "container-helper";
inline constexpr std::string_view helper_holds = "holding";

// Where the OCI runtime finds things, in the helper's own mount namespace.
namespace staged {
inline const std::string store = "/tmp/store";
inline const std::string root = "/tmp/root";
}  // namespace staged

struct LaunchPlan {
  std::string name;
  std::string box;  // Relative to the store, like the layer.
  std::string layer;
  std::vector<std::string> trees;
  bool on_host = true;
  bool throwaway = false;
  std::string unified_cgroup;
  std::vector<std::string> v1_cgroups;
  std::vector<std::string> runtime_argv;
  std::string config;
  std::vector<std::string> mounts;  // Paths in the guest. Sockets to their helpers follow the agent's descriptors.
};

ChildOptions helper_command(std::vector<std::string> arguments, std::vector<int> descriptors);

// Blocks until the program ends. If it fails, so does this, with what it printed. Its stdout and stderr are inserted
// after the first of its descriptors.
void run_to_end(ChildOptions options);

// The helper's main, given what follows `helper_word`.
int run_helper(std::span<const std::string> arguments);

}  // namespace berth
