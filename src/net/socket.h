#pragma once

#include <sys/types.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "net/connection.h"

namespace berth {

// A numeric address, so that no name is ever looked up behind the user's back.
struct TcpAddress {
  // 127.0.0.1:8122, [::1]:8122 or localhost:8122.
  static TcpAddress parse(std::string_view text);
  static TcpAddress of_listener(int socket);
  // Fails if it has none any more.
  static TcpAddress of_peer(int socket);

  [[nodiscard]] bool is_loopback() const;
  [[nodiscard]] std::string text() const;

  std::string host;
  std::uint16_t port = 0;
};

struct PeerCredentials {
  pid_t pid = 0;  // 0 if the peer is in a pid namespace that we cannot see into.
  uid_t uid = 0;
};

// Only its owner can connect. It replaces a socket that nobody listens on; the path may be of any length.
Fd listen_unix(const std::string& path);

// Fails with Fault::conflict if the address is taken.
Fd listen_tcp(const TcpAddress& address);

// Both fail with Fault::unavailable.
Task<std::unique_ptr<Connection>> connect_unix(Loop& loop, const std::string& path);
Task<std::unique_ptr<Connection>> connect_tcp(Loop& loop, const TcpAddress& address);

// Nothing unless it is a Unix socket.
std::optional<PeerCredentials> peer_credentials(Connection& connection);

// Whether the peer on a Unix socket is this program's own user, or root.
bool peer_is_owner(Connection& connection);

// Serves each connection in a task of its own, until the listener is closed. Beyond `most_connections` at once,
// callers wait in the kernel's queue.
inline constexpr size_t most_connections = 8192;
using ServeConnection = std::function<Task<>(Connection&)>;
Task<> accept_connections(Loop& loop, Descriptor& listener, ServeConnection serve);

}  // namespace berth
