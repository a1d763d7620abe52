#pragma once

#include <sys/resource.h>
#include <sys/types.h>

#include <cstdint>
#include <initializer_list>

namespace berth {

// A command's processes are known by their limit on file locks. Linux no longer enforces it, and it passes through
// fork, exec, setsid and a change of parent, so it finds what a process group cannot, and needs no cgroup.
inline constexpr int tree_mark_resource = RLIMIT_LOCKS;
std::uint64_t make_tree_mark();

struct ProcessTree {
  std::uint64_t mark = 0;
  pid_t leader = 0;  // 0 once it has been reaped.
};

// Whether one of its processes reads a pipe and only waits for a CPU or the disk, as tee may on a busy machine. Blocks.
bool has_busy_filter(ProcessTree tree);

// Sends each signal to each live process of the tree, and returns how many there were. Blocks.
size_t signal_tree(ProcessTree tree, std::initializer_list<int> signals);

}  // namespace berth
