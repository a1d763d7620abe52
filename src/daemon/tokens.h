#pragma once

#include <list>
#include <map>
#include <memory>
#include <string>

#include "async/notifier.h"
#include "async/turns.h"
#include "daemon/token.h"
#include "net/connection.h"

namespace berth {

class Store;

// The tokens that admins have made, and the connections on which each is in use.
class Tokens {
 public:
  static constexpr size_t most = 10'000;

  // Reads what is stored. Blocks.
  Tokens(Loop& loop, Store& store);

  // Null unless it is one that holds now.
  [[nodiscard]] std::shared_ptr<const Token> find(std::string_view secret) const;
  // The oldest first.
  [[nodiscard]] std::vector<TokenInfo> list() const;

  // Gives it an id and its secret, which only the result holds.
  Task<TokenInfo> create(Token token);
  // The token itself will do for its name. Gives the name. The connection that asked is spared, so that it can be
  // answered.
  Task<std::string> revoke(std::string name_or_id, const Connection& asking);

  // While the result lives, the connection is cut when the token is revoked or expires.
  [[nodiscard]] std::shared_ptr<void> tie(const Token& token, Connection& connection);
  // Never returns.
  Task<> end_each_in_time();

 private:
  [[nodiscard]] std::shared_ptr<Token> named(std::string_view name_or_id) const;
  void cut_connections(const Token& token, const Connection* spared);
  Task<> erase(std::shared_ptr<Token> token);

  Loop& loop_;
  Store& store_;
  std::map<std::string, std::shared_ptr<Token>> by_hash_;
  std::list<std::pair<const Token*, Connection*>> ties_;
  Turns changes_;
  Notifier created_;
};

}  // namespace berth
