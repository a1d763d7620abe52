#include "net/stream.h"

#include <sys/socket.h>
#include <sys/uio.h>

#include <algorithm>
#include <array>

namespace berth {

Task<bool> SocketStream::write(std::string_view first, std::string_view second, Time deadline) {
  while (!first.empty() || !second.empty()) {
    std::array pieces{iovec{const_cast<char*>(first.data()), first.size()},
                      iovec{const_cast<char*>(second.data()), second.size()}};
    const msghdr message{.msg_iov = pieces.data(), .msg_iovlen = pieces.size()};
    const ssize_t written = ::sendmsg(socket_.get(), &message, MSG_NOSIGNAL | MSG_DONTWAIT);
    if (written < 0) {
      if (errno != EAGAIN) co_return false;
      if (!std::exchange(enlarged_, true)) enlarge_unix_socket(socket_.get());
      if (!co_await socket_.maybe_writable(deadline)) co_return false;
      continue;
    }
    const size_t from_first = std::min<size_t>(written, first.size());
    first.remove_prefix(from_first);
    second.remove_prefix(written - from_first);
  }
  co_return true;
}

bool is_unix_socket(int socket) {
  int family = 0;
  socklen_t size = sizeof family;
  ::getsockopt(socket, SOL_SOCKET, SO_DOMAIN, &family, &size);
  return family == AF_UNIX;
}

void enlarge_unix_socket(int socket) {
  constexpr int bulk_size = 1 << 20;
  if (is_unix_socket(socket)) ::setsockopt(socket, SOL_SOCKET, SO_SNDBUF, &bulk_size, sizeof bulk_size);
}

void SocketStream::end_writing() { ::shutdown(socket_.get(), SHUT_WR); }

}  // namespace berth
