#pragma once

#include <string>

#include "report.h"

namespace berth::bench {

// The rows for a forward, the network and a mount.
void host_access_rows(const Report& report, const std::string& scratch);

}  // namespace berth::bench
