#pragma once

#include "runtime/container/store.h"
#include "runtime/runtime.h"

namespace berth {

// VMs on QEMU, kept in `folder`. `kernel` is a vmlinuz, or empty for Debian's. Nothing is touched until the first is
// needed.
std::unique_ptr<Runtime> make_qemu_runtime(Loop& loop, std::string folder, ContainerStore& images, std::string kernel);

}  // namespace berth
