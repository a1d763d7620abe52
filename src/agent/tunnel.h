#pragma once

#include "async/loop.h"
#include "net/exchange.h"

namespace berth {

// Joins the caller to the port of this machine's loopback that ?port= names.
Task<> serve_tunnel(Loop& loop, Exchange& exchange);

}  // namespace berth
