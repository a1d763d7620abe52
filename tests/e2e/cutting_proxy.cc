#include "cutting_proxy.h"

#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <random>

#include "channel.h"
#include "net/socket.h"

namespace berth::test {
namespace {

// False if either side closed before the budget was spent.
bool pass_bytes(int client, int server, size_t budget) {
  std::array<pollfd, 2> sides{{{.fd = client, .events = POLLIN}, {.fd = server, .events = POLLIN}}};
  std::array<char, 65536> chunk;
  while (budget > 0 && ::poll(sides.data(), sides.size(), -1) > 0) {
    const bool from_client = sides[0].revents != 0;
    const ssize_t size = ::read(from_client ? client : server, chunk.data(), std::min(budget, chunk.size()));
    if (size <= 0 || write_all(from_client ? server : client, {chunk.data(), size_t(size)}) != 0) return false;
    budget -= size;
  }
  return true;
}

}  // namespace

CuttingProxy::CuttingProxy(int target_port, size_t most_bytes, std::uint32_t seed)
    : listener_(listen_tcp({"127.0.0.1", 0})), thread_(&CuttingProxy::serve, this, target_port, most_bytes, seed) {}

CuttingProxy::~CuttingProxy() {
  ::shutdown(listener_.get(), SHUT_RDWR);
  thread_.join();
}

int CuttingProxy::port() const { return TcpAddress::of_listener(listener_.get()).port; }

void CuttingProxy::serve(int target_port, size_t most_bytes, std::uint32_t seed) {
  std::mt19937 random(seed);
  while (wait_until_readable(listener_.get(), never)) {
    const Fd client(::accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC));
    if (!client) return;
    if (pass_bytes(client.get(), Channel::to_port(target_port).fd(), 1 + (random() % most_bytes))) ++cuts_;
  }
}

}  // namespace berth::test
