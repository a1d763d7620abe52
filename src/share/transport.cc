#include "share/transport.h"

#include <fcntl.h>
#include <linux/fuse.h>

#include <cerrno>
#include <cstring>
#include <memory>
#include <thread>
#include <vector>

namespace berth::share {
namespace {

bool fill(int source, std::span<char> room) {
  while (!room.empty()) {
    const ssize_t size = ::read(source, room.data(), room.size());
    if (size < 0 && errno == EINTR) continue;
    if (size <= 0) return false;
    room = room.subspan(size);
  }
  return true;
}

struct Relay {
  Fd device;
  Fd port;
};

void carry_replies(const std::shared_ptr<Relay>& relay) {
  std::vector<char> buffer(largest_message);
  for (std::string_view reply; !(reply = read_message(relay->port.get(), Carrier::stream, buffer)).empty();) {
    std::ignore = write_all(relay->device.get(), reply);  // It fails if the caller has been killed.
  }
  // The server has gone. Closing the device makes each use of the mount fail, where it would hang.
  ::dup3(Fd(::open("/dev/null", O_RDWR | O_CLOEXEC)).get(), relay->device.get(), O_CLOEXEC);
}

// A port reads as ended until the host has opened it, whereas a write waits for that. So replies begin after a request.
void carry_requests(const std::shared_ptr<Relay>& relay) {
  std::vector<char> buffer(largest_message);
  bool has_begun = false;
  for (std::string_view request; !(request = read_message(relay->device.get(), Carrier::device, buffer)).empty();) {
    if (write_all(relay->port.get(), request) != 0) return;
    if (!std::exchange(has_begun, true)) std::thread(carry_replies, relay).detach();
  }
}

}  // namespace

std::string_view read_message(int source, Carrier carrier, std::span<char> buffer) {
  while (carrier == Carrier::device) {
    const ssize_t size = ::read(source, buffer.data(), buffer.size());
    if (size >= 0) return {buffer.data(), static_cast<size_t>(size)};
    if (errno != EINTR && errno != ENOENT) return {};
  }
  // A request begins with its length just as a reply does, and is longer.
  fuse_out_header header{};
  if (!fill(source, buffer.first(sizeof header))) return {};
  std::memcpy(&header, buffer.data(), sizeof header);
  if (header.len < sizeof header || header.len > buffer.size()) return {};
  if (!fill(source, buffer.first(header.len).subspan(sizeof header))) return {};
  return {buffer.data(), header.len};
}

void start_relay(Fd device, Fd port) {
  std::thread(carry_requests, std::make_shared<Relay>(std::move(device), std::move(port))).detach();
}

}  // namespace berth::share
