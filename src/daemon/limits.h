#pragma once

#include "protocol/daemon_messages.h"
#include "runtime/runtime.h"

namespace berth {

// Fails, naming the limit, if a sandbox could not run with it.
void validate(const Limits& limits);

// What the request asks for, and the defaults for the rest.
Limits limits_for(const CreateRequest& request, Limits defaults);

}  // namespace berth
