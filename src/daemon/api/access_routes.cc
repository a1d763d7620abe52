// /tokens, /activity and /routes.

#include "base/text.h"
#include "base/units.h"
#include "daemon/api/route_table.h"

namespace berth {
namespace {

Token token_for(const Api& api, const TokenRequest& request) {
  constexpr size_t most_secrets = 256;
  Token token{
      .name = request.name, .role = parse_role(request.role), .secrets = request.secrets, .created_at = unix_ms()};
  if (token.name.size() > 63 || token.name.starts_with('-') ||
      lower_case(token.name).find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789._@-") != std::string::npos) {
    fail(Fault::invalid, "a token's name has up to 63 letters, digits and ._@-, and does not begin with -");
  }
  if (token.secrets.size() > most_secrets) fail(Fault::invalid, "a token can name up to {} secrets", most_secrets);
  if (token.role == Role::observer && !token.secrets.empty()) fail(Fault::invalid, "an observer can use no secret");
  std::ranges::for_each(token.secrets, validate_secret_name);
  if (request.ttl) token.expires_at = token.created_at + parse_duration(*request.ttl).count();
  if (request.sandbox) {
    const auto sandbox = api.sandbox(*request.sandbox);
    token.sandbox_id = sandbox->record().id;
    token.sandbox_name = sandbox->record().name;
  }
  if (token.has_all_rights() && !token.secrets.empty())
    fail(Fault::invalid, "an admin can use every secret; to limit a token to some, make it a controller");
  return token;
}

Task<> create_token(const Api& api, Exchange& exchange) {
  const TokenRequest request = parse_token_request(co_await exchange.read_body(mib));
  const TokenInfo made = co_await api.tokens.create(token_for(api, request));
  api.visit.target = made.name;
  api.visit.detail = made.role + (made.sandbox ? " of " + *made.sandbox : "");
  if (!made.secrets.empty()) api.visit.detail += " with " + join(made.secrets, ",");
  co_await exchange.reply_json(to_json(made), 201);
}

Task<> list_tokens(const Api& api, Exchange& exchange) { return exchange.reply_json(to_json(api.tokens.list())); }

Task<> revoke_token(const Api& api, Exchange& exchange) {
  api.visit.target = co_await api.tokens.revoke(exchange.path().at(1), exchange.connection());
  co_await exchange.reply_json(to_json(ActionReply{"deleted", api.visit.target}));
}

Task<> show_activity(const Api& api, Exchange& exchange) {
  constexpr std::uint64_t usual = 100;
  constexpr std::uint64_t most = 500;
  const size_t limit = std::min(number_in_query(exchange.query(), "limit", usual), most);
  const std::uint64_t since = number_in_query(exchange.query(), "since", 0);
  co_await exchange.reply_json(co_await api.loop.offload([&] { return to_json(api.activity.read(limit, since)); }));
}

Task<> list_routes(const Api&, Exchange& exchange) { return exchange.reply_json(to_json(describe_routes())); }

}  // namespace

std::vector<ApiRoute> access_routes() {
  return {{"GET", "/tokens", list_tokens},
          {"POST", "/tokens", create_token},
          {"DELETE", "/tokens/*", revoke_token},
          {"GET", "/activity", show_activity},
          {"GET", "/routes", list_routes}};
}

}  // namespace berth
