#pragma once

#include "protocol/daemon_messages.h"
#include "runtime/runtime.h"

namespace berth {

// Fails, naming the limit, if a sandbox could not run with it.
void validate(const Limits& limits);

// A VM must have a size in all things, and its memory is not only a ceiling.
Limits defaults_for_vm(Limits configured);

// What the request asks for, and the defaults for the rest.
Limits limits_for(const CreateRequest& request, Limits defaults);

}  // namespace berth
