#pragma once

#include <string>

#include "base/home.h"
#include "report.h"

namespace berth::bench {

// The rows for VMs, if scripts/bench has left a folder named `bare` in `scratch`.
void vm_rows(const Report& report, const Home& home, const std::string& scratch);

}  // namespace berth::bench
