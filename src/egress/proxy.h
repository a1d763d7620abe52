#pragma once

#include "base/fd.h"
#include "egress/refusals.h"
#include "egress/upstream.h"

namespace berth::egress {

// What points a guest's programs to it.
std::map<std::string, std::string> proxy_variables();

// An HTTP proxy, for CONNECT and for plain requests, that keeps to the policy. It runs for good, on a loop of its own.
void serve_proxy(Fd listener, const Policy& policy, const Upstream& upstream, Refusals& refusals);

}  // namespace berth::egress
