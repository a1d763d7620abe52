#include "channel.h"

#include <arpa/inet.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <array>

#include "base/error.h"
#include "base/text.h"

namespace berth::test {
namespace {

template <class Address>
Channel connected_to(int family, const Address& address) {
  Fd socket(check(::socket(family, SOCK_STREAM | SOCK_CLOEXEC, 0), "cannot make a socket"));
  check(::connect(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address), "cannot connect");
  return Channel(std::move(socket));
}

std::string end_of(std::string_view text) { return printable(text.substr(std::max<size_t>(text.size(), 500) - 500)); }

}  // namespace

Channel Channel::to_socket(const std::string& path) {
  sockaddr_un address{.sun_family = AF_UNIX};
  path.copy(address.sun_path, sizeof address.sun_path - 1);
  return connected_to(AF_UNIX, address);
}

Channel Channel::to_port(int port) {
  return connected_to(AF_INET,
                      sockaddr_in{.sin_family = AF_INET, .sin_port = htons(port), .sin_addr{htonl(INADDR_LOOPBACK)}});
}

bool Channel::fill(Time deadline) {
  if (!wait_until_readable(fd_.get(), deadline)) fail(Fault::timed_out, "nothing came after: {}", end_of(buffer_));
  std::array<char, 65536> chunk;
  const ssize_t size = ::read(fd_.get(), chunk.data(), chunk.size());
  if (size > 0) buffer_.append(chunk.data(), size);
  return size > 0;
}

std::string Channel::read(size_t size) {
  for (const Time deadline = after(patience); buffer_.size() < size;) {
    if (!fill(deadline)) fail(Fault::disconnected, "it ended short of {} bytes, after: {}", size, end_of(buffer_));
  }
  std::string taken = buffer_.substr(0, size);
  buffer_.erase(0, size);
  return taken;
}

std::string Channel::read_until(std::string_view marker) {
  for (const Time deadline = after(patience); buffer_.find(marker) == std::string::npos;) {
    if (!fill(deadline)) fail(Fault::disconnected, "it ended without {:?}, after: {}", marker, end_of(buffer_));
  }
  return read(buffer_.find(marker) + marker.size());
}

std::string Channel::read_to_end() {
  for (const Time deadline = after(patience); fill(deadline);) continue;
  return std::exchange(buffer_, {});
}

}  // namespace berth::test
