#pragma once

#include "link/link.h"
#include "runtime/container/store.h"
#include "runtime/tool.h"

namespace berth {

// Fills an empty tree with the files that a VM's agent sends of its disk. Gives their size.
Task<std::uint64_t> import_disk(Loop& loop, Link& link, ContainerStore& store, std::string tree,
                                std::uint64_t disk_size, ReportProgress report);

}  // namespace berth
