#pragma once

#include "runtime/container/store.h"
#include "runtime/runtime.h"

namespace berth {

inline constexpr std::string_view cgroup_fix =
    "run berth as root, or start it in a delegated cgroup: systemd-run --user --scope -p Delegate=yes berth up";

// A container, by way of the pidfd of its agent. When that ends, the kernel has ended all the rest.
std::shared_ptr<Machine> watch_container(Loop& loop, const Box& box, Placement placement, pid_t pid, Fd pidfd);

}  // namespace berth
