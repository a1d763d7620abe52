#pragma once

#include "base/fd.h"
#include "runtime/container/id_map.h"

namespace berth {

// The staging namespace: its ids are the guest's, and its root mounts, fills and removes the guests' file systems.
// Each container gets a user namespace of its own inside it. Blocks. If the system forbids it, the error names the fix.
Fd make_staging_namespace(const IdMap& ids);

}  // namespace berth
