#pragma once

#include <optional>
#include <string>

#include "daemon/api/visit.h"
#include "daemon/config.h"
#include "daemon/tokens.h"
#include "net/tls.h"

namespace berth {

// Finds out who sent a request, and leaves that in the exchange as a Caller. It refuses strangers, and requests that a
// foreign web page may be behind.
class Gate {
 public:
  Gate(const Config& config, const std::optional<Tls>& tls, std::string admin_token, const Tokens& tokens,
       Activity& activity)
      : config_(config), tls_(tls), admin_token_(std::move(admin_token)), tokens_(tokens), activity_(activity) {}

  void admit_local(Exchange& exchange) const;
  void admit_from(const std::string& address, Exchange& exchange) const;

 private:
  [[noreturn]] void refuse(const Exchange& exchange, const Caller& caller, Fault fault,
                           const std::string& reason) const;
  [[nodiscard]] bool is_own_host(std::string_view field, Connection& connection) const;
  [[nodiscard]] bool is_welcome_origin(const HttpHead& request) const;

  const Config& config_;
  const std::optional<Tls>& tls_;
  std::string admin_token_;
  const Tokens& tokens_;
  Activity& activity_;
  std::shared_ptr<const Token> nobody_ = std::make_shared<Token>();
  std::shared_ptr<const Token> owner_ = std::make_shared<Token>(Token{.role = Role::admin});
};

}  // namespace berth
