#pragma once

#include "egress/policy.h"
#include "egress/refusals.h"

// libslirp, behind the judgement of each frame. It is loaded only here, since it brings GLib, which would slow every
// start of berthd and of its other helpers.
namespace berth::egress {

// In the current folder.
inline constexpr const char* proxy_socket = "proxy.sock";

bool has_stack();

// Serves the frames of that descriptor, one to a read, until `end` turns readable. Blocks.
void run_stack(int frames, int end, const Policy& policy, Refusals& refusals);

}  // namespace berth::egress
