#pragma once

#include <string>

#include "base/fd.h"
#include "base/home.h"

namespace berth {

// Makes the home if need be, and takes it for as long as the result is open. Fails with Fault::conflict if another
// daemon has it, and with Fault::forbidden if another user could change it.
Fd claim_home(const Home& home);

// Makes the token at the first start. Fails if the file is malformed, or open to others.
std::string admin_token(const Home& home);

}  // namespace berth
