#include "daemon/tokens.h"

#include <algorithm>

#include "base/error.h"
#include "base/ids.h"
#include "daemon/store.h"
#include "image/unpacker.h"

namespace berth {

Tokens::Tokens(Loop& loop, Store& store) : loop_(loop), store_(store) {
  for (const Token& token : store.load_tokens()) by_hash_[token.hash] = std::make_shared<Token>(token);
}

// The time that the search takes can tell only of hashes, from which no token follows.
std::shared_ptr<const Token> Tokens::find(std::string_view secret) const {
  const auto found = by_hash_.find(sha256_of(secret));
  return found == by_hash_.end() || found->second->has_expired(unix_ms()) ? nullptr : found->second;
}

std::vector<TokenInfo> Tokens::list() const {
  std::vector<TokenInfo> infos;
  for (const auto& [hash, token] : by_hash_) {
    if (!token->has_expired(unix_ms())) infos.push_back(token->describe());
  }
  std::ranges::sort(infos, {}, &TokenInfo::created_at);
  return infos;
}

std::shared_ptr<Token> Tokens::named(std::string_view name_or_id) const {
  for (const auto& [hash, token] : by_hash_) {
    if (token->id == name_or_id || token->name == name_or_id) return token;
  }
  return nullptr;
}

Task<TokenInfo> Tokens::create(Token token) {
  const auto turn = co_await changes_.take();
  if (by_hash_.size() >= most) fail(Fault::conflict, "there are {} tokens, which is the most; remove some", most);
  const std::string secret = "berth_" + random_hex(64);
  token.id = random_hex(12);
  token.hash = sha256_of(secret);
  if (token.name.empty()) token.name = token.id;
  if (named(token.name)) fail(Fault::conflict, "the name {} is taken", token.name);
  co_await loop_.offload([&] { store_.save_token(token); });
  by_hash_[token.hash] = std::make_shared<Token>(token);
  created_.notify_all();
  TokenInfo info = token.describe();
  info.token = secret;
  co_return info;
}

Task<std::string> Tokens::revoke(std::string name_or_id, const Connection& asking) {
  auto token = named(name_or_id);
  if (const auto found = by_hash_.find(sha256_of(name_or_id)); found != by_hash_.end()) token = found->second;
  if (!token) fail(Fault::not_found, "there is no such token; berth token ls shows their names");
  token->expires_at = token->created_at;  // At once, and even if the store cannot be written.
  cut_connections(*token, &asking);
  co_await erase(token);
  co_return token->name;
}

std::shared_ptr<void> Tokens::tie(const Token& token, Connection& connection) {
  return {nullptr, [this, tied = ties_.emplace(ties_.end(), &token, &connection)](void*) { ties_.erase(tied); }};
}

void Tokens::cut_connections(const Token& token, const Connection* spared) {
  for (const auto& [used, connection] : ties_) {
    if (used == &token && connection != spared) connection->cut();
  }
}

Task<> Tokens::erase(std::shared_ptr<Token> token) {
  co_await loop_.offload([&] { store_.erase_token(token->id); });
  by_hash_.erase(token->hash);
}

Task<> Tokens::end_each_in_time() {
  // The wall clock may be set meanwhile, or the machine may sleep.
  constexpr Duration longest_wait = std::chrono::seconds(10);
  for (Time next = never;; co_await created_.wait(std::exchange(next, never))) {
    const std::int64_t now = unix_ms();
    for (const auto& [hash, token] : by_hash_) {
      if (token->has_expired(now)) {
        cut_connections(*token, nullptr);
        loop_.spawn(erase(token));
      } else if (token->expires_at != 0) {
        next = std::min(next, after(std::min(Duration(token->expires_at - now), longest_wait)));
      }
    }
  }
}

}  // namespace berth
