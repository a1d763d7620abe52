#pragma once

#include <memory>
#include <string>

#include "net/connection.h"
#include "net/url.h"

struct ssl_ctx_st;

namespace berth {

struct OpenSsl;

// One end's settings for TLS 1.2 and later. Any thread may use it.
class Tls {
 public:
  static constexpr Duration handshake_patience = std::chrono::seconds(10);

  // The files are PEM. Fails, naming the one that is wrong.
  static Tls for_server(const OpenSsl& library, const std::string& certificate, const std::string& key);
  // It trusts the certificates in that file, or without one the system's.
  static Tls for_client(const OpenSsl& library, const std::string& trusted);

  // After either, the connection's bytes are encrypted, and it has no socket that carries them as they are.
  Task<bool> accept(Connection& connection) const;
  // Fails with Fault::unavailable if the server goes away, and otherwise unless it proves to be that host.
  Task<> connect(Connection& connection, const Authority& server) const;

  // Whether a server's own certificate is for that host.
  [[nodiscard]] bool names(const Authority& authority) const;

 private:
  explicit Tls(const OpenSsl& library);

  const OpenSsl* library_;
  std::shared_ptr<ssl_ctx_st> context_;
};

}  // namespace berth
