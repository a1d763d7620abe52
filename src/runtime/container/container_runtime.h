#pragma once

#include "runtime/container/store.h"
#include "runtime/runtime.h"

namespace berth {

// Containers on an OCI runtime. Nothing is touched until the first is needed.
std::unique_ptr<Runtime> make_container_runtime(Loop& loop, ContainerStore& store, std::string oci_choice);

}  // namespace berth
