#pragma once

#include <string>

#include "guest_agent.h"
#include "report.h"

namespace berth::bench {

// The rows for commands and files in berth's VM of that name, beside a like guest of a bare QEMU.
void vm_link_rows(const Report& report, const std::string& vm, GuestAgent& peer, const std::string& scratch);

}  // namespace berth::bench
