#pragma once

#include <string>

#include "base/home.h"
#include "report.h"

namespace berth::bench {

// The rows for terminal sessions. `scratch` is the folder in which scripts/bench has left tmux.sock and ssh_config.
void terminals(const Report& report, const Home& home, const std::string& scratch);

}  // namespace berth::bench
