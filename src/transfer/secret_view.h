#pragma once

#include "net/exchange.h"
#include "transfer/file_call.h"

namespace berth {

// The agent's POST /secrets/materialize: a plain write, to wherever the caller says.
Task<> serve_materialize(Exchange& exchange, FileDialer dial);

// Fails as "invalid data_base64". Line ends are ignored.
std::string decode_secret(std::string base64);

}  // namespace berth
