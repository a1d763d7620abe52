#pragma once

#include <string>

#include "base/fd.h"

// Over a Unix socket. Calls block.
namespace berth {

void send_with_descriptor(int socket, std::string bytes, int fd);

// Takes one byte. Empty if the stream has ended.
Fd receive_descriptor(int socket);

}  // namespace berth
