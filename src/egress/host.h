#pragma once

#include <vector>

#include "egress/address.h"

// Questions to the host. Calls block.
namespace berth::egress {

// Whether what is sent there would come to this machine. It asks the kernel's routes each time, since addresses come
// and go, and sends nothing. In doubt, true.
bool is_hosts_own(const Address& address);

// Empty if the name is unknown.
std::vector<Address> look_up(const std::string& name);

}  // namespace berth::egress
