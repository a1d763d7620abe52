#pragma once

#include "runtime/runtime.h"

namespace berth {

// Containers on an OCI runtime, kept in `folder`. Nothing is touched until the first is needed.
std::unique_ptr<Runtime> make_container_runtime(Loop& loop, std::string folder, std::string oci_choice);

}  // namespace berth
