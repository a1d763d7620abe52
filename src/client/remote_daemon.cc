#include "client/remote_daemon.h"

#include <netdb.h>
#include <nss.h>
#include <sys/auxv.h>

#include <array>
#include <future>
#include <mutex>
#include <thread>

#include "base/text.h"
#include "net/openssl.h"
#include "net/relay.h"
#include "net/socket.h"

namespace berth {
namespace {

#define BERTH_ADDRESS(name) &::name,
constexpr OpenSsl linked_openssl{BERTH_OPENSSL_FUNCTIONS(BERTH_ADDRESS)};
#undef BERTH_ADDRESS

// Blocks, for as long as resolv.conf allows.
std::vector<std::string> addresses_of(const std::string& name) {
  // These two are built into a static program. Any other source is a module of another C library than its own.
  static std::once_flag once;
  if (::getauxval(AT_BASE) == 0) std::call_once(once, ::__nss_configure_lookup, "hosts", "files dns");

  const addrinfo hints{.ai_socktype = SOCK_STREAM};
  addrinfo* first = nullptr;
  const int result = ::getaddrinfo(name.c_str(), nullptr, &hints, &first);
  if (result != 0) fail(Fault::unavailable, "cannot find {} in /etc/hosts or DNS: {}", name, ::gai_strerror(result));
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> list(first, ::freeaddrinfo);
  std::vector<std::string> addresses;
  for (const addrinfo* entry = first; entry != nullptr; entry = entry->ai_next) {
    std::array<char, NI_MAXHOST> text{};
    ::getnameinfo(entry->ai_addr, entry->ai_addrlen, text.data(), text.size(), nullptr, 0, NI_NUMERICHOST);
    addresses.emplace_back(text.data());
  }
  return addresses;
}

Task<std::unique_ptr<Connection>> connect_to_any(Loop& loop, const Authority& server) {
  std::vector<std::string> addresses{server.host};
  if (server.host == "localhost") {
    addresses = {"127.0.0.1", "::1"};
  } else if (!server.is_numeric()) {
    addresses = co_await loop.offload([&] { return addresses_of(server.host); });
  }
  std::exception_ptr first_failure;
  for (const std::string& address : addresses) {
    try {
      co_return co_await connect_tcp(loop, {address, *server.port});
    } catch (const std::exception&) {
      if (!first_failure) first_failure = std::current_exception();
    }
  }
  std::rethrow_exception(first_failure);
}

void stand_between(std::shared_ptr<const RemoteDaemon> daemon, Fd socket, std::promise<void> connected) {
  std::optional<Loop> loop;
  std::unique_ptr<Connection> far;
  std::optional<Connection> near;
  try {
    near.emplace(loop.emplace(), std::move(socket));
    far = loop->run(daemon->connect(*loop));
  } catch (...) {
    return connected.set_exception(std::current_exception());
  }
  connected.set_value();
  loop->run(splice_together(*far, *near));
}

}  // namespace

RemoteDaemon::RemoteDaemon(std::string_view url, const std::string& trusted) {
  const size_t mark = url.find("://");
  const std::string scheme = mark == std::string_view::npos ? "http" : lower_case(url.substr(0, mark));
  const auto [host, path] = cut(mark == std::string_view::npos ? url : url.substr(mark + 3), '/');
  const auto authority = Authority::parse(host);
  const bool has_plain_path =
      std::ranges::all_of(path, [](char c) { return c > ' ' && c < '\x7f' && c != '?' && c != '#'; });
  if (!authority || !has_plain_path || (scheme != "http" && scheme != "https")) {
    fail(Fault::invalid, "the daemon's URL must be like https://berth.example.org:8122 or http://127.0.0.1:8122");
  }
  if (scheme == "http" && !authority->is_loopback()) {
    fail(Fault::invalid, "{} is not on loopback, and a token is never sent across a network in the clear; use https://",
         host);
  }
  host_field_ = host;
  for (const std::string_view part : split(path, '/')) prefix_ += fmt::format("/{}", part);
  authority_ = {authority->host, authority->port.value_or(scheme == "https" ? 443 : 80)};
  if (scheme == "https") tls_ = Tls::for_client(linked_openssl, trusted);
}

void RemoteDaemon::address(HttpRequest& request) const {
  request.host = host_field_;
  request.target.insert(0, prefix_);
}

Task<std::unique_ptr<Connection>> RemoteDaemon::connect(Loop& loop) const {
  auto connection = co_await connect_to_any(loop, authority_);
  if (tls_) co_await tls_->connect(*connection, authority_);
  co_return connection;
}

Task<std::unique_ptr<Connection>> RemoteDaemon::connect_as_socket(Loop& loop) const {
  if (!tls_) co_return co_await connect(loop);
  std::pair<Fd, Fd> ends = make_socket_pair();
  // From a worker, so that the thread too is born with all signals blocked.
  co_await loop.offload([&] {
    std::promise<void> connected;
    std::future<void> outcome = connected.get_future();
    std::thread(stand_between, shared_from_this(), std::move(ends.second), std::move(connected)).detach();
    outcome.get();
  });
  co_return std::make_unique<Connection>(loop, std::move(ends.first));
}

}  // namespace berth
