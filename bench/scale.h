#pragma once

#include "base/home.h"
#include "report.h"

namespace berth::bench {

// The rows for a machine that is full of containers, sessions and observers.
void scale_rows(const Report& report, const Home& home);

}  // namespace berth::bench
