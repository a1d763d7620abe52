#include "link/link.h"

#include "net/socket.h"

namespace berth {

Task<std::unique_ptr<Connection>> UnixLink::open() { return connect_unix(loop_, path_); }

}  // namespace berth
