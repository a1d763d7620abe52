#pragma once

#include <memory>
#include <optional>
#include <string>

#include "net/http_client.h"
#include "net/tls.h"

namespace berth {

// A daemon at a URL.
class RemoteDaemon : public std::enable_shared_from_this<RemoteDaemon> {
 public:
  // Fails if the URL is malformed, or would have a token cross a network in the clear.
  RemoteDaemon(std::string_view url, const std::string& trusted);

  void address(HttpRequest& request) const;
  Task<std::unique_ptr<Connection>> connect(Loop& loop) const;
  // With TLS, a thread of its own stands between the socket and the daemon, until either end closes.
  Task<std::unique_ptr<Connection>> connect_as_socket(Loop& loop) const;

 private:
  std::string host_field_;
  std::string prefix_;
  Authority authority_;
  std::optional<Tls> tls_;
};

}  // namespace berth
