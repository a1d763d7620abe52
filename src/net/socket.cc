#include "net/socket.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include <array>
#include <filesystem>

#include "async/notifier.h"
#include "base/error.h"
#include "base/text.h"

namespace berth {
namespace {

using namespace std::chrono_literals;

constexpr Duration connect_patience = 10s;

struct RawAddress {
  [[nodiscard]] sockaddr* get() { return reinterpret_cast<sockaddr*>(&storage); }

  union {
    sockaddr_storage storage{};
    sockaddr_un local;
    sockaddr_in v4;
    sockaddr_in6 v6;
  };
  socklen_t size = sizeof storage;
  Fd folder;
};

// An address holds only 107 bytes, so a longer path goes by way of its folder's descriptor.
RawAddress raw_address(std::string path) {
  RawAddress address;
  if (path.size() >= sizeof address.local.sun_path) {
    const std::filesystem::path whole(path);
    address.folder = Fd(::open(whole.parent_path().c_str(), O_PATH | O_CLOEXEC));
    path = fmt::format("/proc/self/fd/{}/{}", address.folder.get(), whole.filename().string());
  }
  if (path.size() >= sizeof address.local.sun_path) fail(Fault::invalid, "the socket's name is too long: {}", path);
  address.local.sun_family = AF_UNIX;
  path.copy(address.local.sun_path, path.size());
  address.size = sizeof address.local;
  return address;
}

RawAddress raw_address(const TcpAddress& tcp) {
  RawAddress address;
  if (::inet_pton(AF_INET, tcp.host.c_str(), &address.v4.sin_addr) == 1) {
    address.v4.sin_family = AF_INET;
    address.v4.sin_port = htons(tcp.port);
  } else if (::inet_pton(AF_INET6, tcp.host.c_str(), &address.v6.sin6_addr) == 1) {
    address.v6.sin6_family = AF_INET6;
    address.v6.sin6_port = htons(tcp.port);
  } else {
    fail(Fault::invalid, "\"{}\" is not an IP address; write one like 127.0.0.1:8122", tcp.host);
  }
  return address;
}

TcpAddress tcp_address(const RawAddress& address) {
  const bool v4 = address.storage.ss_family == AF_INET;
  std::array<char, INET6_ADDRSTRLEN> host{};
  const void* bytes = v4 ? static_cast<const void*>(&address.v4.sin_addr) : &address.v6.sin6_addr;
  ::inet_ntop(address.storage.ss_family, bytes, host.data(), host.size());
  return {host.data(), ntohs(v4 ? address.v4.sin_port : address.v6.sin6_port)};
}

void set_option(int socket, int level, int name, int value) { ::setsockopt(socket, level, name, &value, sizeof value); }

// Accepted sockets inherit the TCP options from their listener.
Fd make_socket(const RawAddress& address) {
  const int family = address.storage.ss_family;
  Fd socket(check(::socket(family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0), "cannot make a socket"));
  if (family == AF_UNIX) return socket;
  set_option(socket.get(), IPPROTO_TCP, TCP_NODELAY, 1);
  // A peer that vanished without a word is noticed within a minute.
  set_option(socket.get(), SOL_SOCKET, SO_KEEPALIVE, 1);
  set_option(socket.get(), IPPROTO_TCP, TCP_KEEPIDLE, 30);
  set_option(socket.get(), IPPROTO_TCP, TCP_KEEPINTVL, 10);
  set_option(socket.get(), IPPROTO_TCP, TCP_KEEPCNT, 3);
  return socket;
}

void remove_if_stale(const std::string& path, RawAddress& address) {
  struct stat status{};
  if (::lstat(path.c_str(), &status) < 0 || !S_ISSOCK(status.st_mode)) return;
  if (::connect(make_socket(address).get(), address.get(), address.size) < 0 && errno == ECONNREFUSED) {
    ::unlink(path.c_str());
  }
}

Task<std::unique_ptr<Connection>> connect_to(Loop& loop, RawAddress address, std::string name) {
  Fd socket = make_socket(address);
  const Time deadline = after(connect_patience);
  const auto attempt = [&] { return ::connect(socket.get(), address.get(), address.size) < 0 ? errno : 0; };
  int cause = attempt();
  // A Unix listener with a full queue offers nothing to wait on.
  for (; cause == EAGAIN && Clock::now() < deadline; cause = attempt()) co_await sleep_for(2ms);

  auto connection = std::make_unique<Connection>(loop, std::move(socket));
  if (cause == EINPROGRESS) {
    Descriptor& pending = *connection->stream().socket();
    socklen_t size = sizeof cause;
    cause = ETIMEDOUT;
    if (co_await pending.maybe_writable(deadline)) ::getsockopt(pending.get(), SOL_SOCKET, SO_ERROR, &cause, &size);
  }
  if (cause != 0) fail(Fault::unavailable, "cannot connect to {}: {}", name, describe_errno(cause));
  co_return connection;
}

// Each open connection holds one share, so the count of owners is the count of connections.
Task<> serve_one(Loop& loop, Fd socket, std::shared_ptr<ServeConnection> serve) {
  Connection connection(loop, std::move(socket));
  co_await (*serve)(connection);
}

}  // namespace

TcpAddress TcpAddress::parse(std::string_view text) {
  const size_t colon = text.rfind(':');
  const auto port = parse_number<std::uint16_t>(text.substr(colon + 1));
  if (colon == std::string_view::npos || !port) {
    fail(Fault::invalid, "\"{}\" is not an address with a port; write one like 127.0.0.1:8122", text);
  }
  std::string_view host = text.substr(0, colon);
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  TcpAddress address{std::string(host == "localhost" ? "127.0.0.1" : host), *port};
  raw_address(address);
  return address;
}

TcpAddress TcpAddress::of_listener(int socket) {
  RawAddress address;
  check(::getsockname(socket, address.get(), &address.size), "cannot read a listener's address");
  return tcp_address(address);
}

TcpAddress TcpAddress::of_peer(int socket) {
  RawAddress address;
  check(::getpeername(socket, address.get(), &address.size), "cannot read a peer's address");
  return tcp_address(address);
}

bool TcpAddress::is_loopback() const { return host.starts_with("127.") || host == "::1"; }

std::string TcpAddress::text() const {
  return host.find(':') == std::string::npos ? fmt::format("{}:{}", host, port) : fmt::format("[{}]:{}", host, port);
}

Fd listen_unix(const std::string& path) {
  RawAddress address = raw_address(path);
  remove_if_stale(path, address);
  Fd socket = make_socket(address);
  // The file takes its mode from the socket, so it is never open to others, even for a moment.
  check(::fchmod(socket.get(), 0600), "cannot restrict {}", path);
  check(::bind(socket.get(), address.get(), address.size), "cannot listen on {}", path);
  check(::listen(socket.get(), SOMAXCONN), "cannot listen on {}", path);
  return socket;
}

Fd listen_tcp(const TcpAddress& address) {
  RawAddress raw = raw_address(address);
  Fd socket = make_socket(raw);
  set_option(socket.get(), SOL_SOCKET, SO_REUSEADDR, 1);
  if (::bind(socket.get(), raw.get(), raw.size) < 0 || ::listen(socket.get(), SOMAXCONN) < 0) {
    const int cause = errno;
    fail(cause == EADDRINUSE ? Fault::conflict : Fault::failed, "cannot listen on {}: {}", address.text(),
         describe_errno(cause));
  }
  return socket;
}

Task<std::unique_ptr<Connection>> connect_unix(Loop& loop, const std::string& path) {
  return connect_to(loop, raw_address(path), path);
}

Task<std::unique_ptr<Connection>> connect_tcp(Loop& loop, const TcpAddress& address) {
  return connect_to(loop, raw_address(address), address.text());
}

std::optional<PeerCredentials> peer_credentials(Connection& connection) {
  const Descriptor* socket = connection.stream().socket();
  ucred peer{};
  socklen_t size = sizeof peer;
  if (socket == nullptr || ::getsockopt(socket->get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) < 0) return std::nullopt;
  if (peer.uid == static_cast<uid_t>(-1)) return std::nullopt;
  return PeerCredentials{peer.pid, peer.uid};
}

bool peer_is_owner(Connection& connection) {
  const auto peer = peer_credentials(connection);
  return peer && (peer->uid == 0 || peer->uid == ::geteuid());
}

Task<> accept_connections(Loop& loop, Descriptor& listener, ServeConnection serve) {
  const auto shared = std::make_shared<ServeConnection>(std::move(serve));
  while (co_await listener.maybe_readable()) {
    const bool full = static_cast<size_t>(shared.use_count()) > most_connections;
    Fd socket(full ? -1 : ::accept4(listener.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
    if (socket) {
      loop.spawn(serve_one(loop, std::move(socket), shared));
    } else if (full || errno != EAGAIN) {
      co_await sleep_for(20ms);  // Out of descriptors, most likely; trying again at once would spin.
    }
  }
}

}  // namespace berth
