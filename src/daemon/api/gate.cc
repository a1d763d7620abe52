#include "daemon/api/gate.h"

#include <algorithm>

#include "base/text.h"
#include "daemon/api/route_table.h"
#include "net/bearer.h"

namespace berth {

void Gate::admit_local(Exchange& exchange) const {
  const auto peer = peer_credentials(exchange.connection());
  Caller caller{owner_, peer ? fmt::format("uid:{}", peer->uid) : "unknown"};
  if (!peer_is_owner(exchange.connection()))
    refuse(exchange, caller, Fault::forbidden, "only the daemon's own user may use this socket");
  if (!exchange.head().field("origin").empty())
    refuse(exchange, caller, Fault::forbidden, "requests from web pages are refused");
  exchange.caller() = std::move(caller);
}

void Gate::admit_from(const std::string& address, Exchange& exchange) const {
  const HttpHead& request = exchange.head();
  const std::string given = token_of(request);
  Caller caller{nobody_, "unknown", address};
  if (tokens_match(given, admin_token_)) {
    caller = {owner_, "token-file", address};
  } else if (const auto token = tokens_.find(given)) {
    caller = {token, "token:" + token->name, address};
  }
  if (!is_own_host(request.field("host"), exchange.connection())) {
    refuse(exchange, caller, Fault::forbidden,
           fmt::format("the host {} is not this daemon; if it is, list it under hosts in config.yaml",
                       printable(request.field("host").substr(0, 80))));
  }
  if (!is_welcome_origin(request)) {
    refuse(exchange, caller, Fault::forbidden,
           "requests from other web pages are refused, unless config.yaml lists them under origins");
  }
  if (caller.token == nobody_ && !is_open_to_anyone(exchange.path()))
    refuse(exchange, caller, Fault::unauthorized, "unauthorized");
  exchange.caller() = std::move(caller);
}

void Gate::refuse(const Exchange& exchange, const Caller& caller, Fault fault, const std::string& reason) const {
  Visit(activity_, exchange, caller).record(http_status(fault), reason);
  throw Error(fault, reason);
}

// The port is not looked at, since a tunnel has its own. No browser leaves the field out.
bool Gate::is_own_host(std::string_view field, Connection& connection) const {
  const auto named = Authority::parse(field);
  if (!named) return field.empty();
  if (named->is_loopback() || std::ranges::count(config_.hosts, named->host) > 0 || (tls_ && tls_->names(*named)))
    return true;
  const std::string dialled = TcpAddress::of_listener(connection.stream().carrier()->get()).host;
  return dialled == named->host || dialled == "::ffff:" + named->host ||
         (config_.listen && config_.listen->host == named->host);
}

bool Gate::is_welcome_origin(const HttpHead& request) const {
  const std::string origin = lower_case(request.field("origin"));
  const std::string host = lower_case(request.field("host"));
  return origin.empty() || origin == (is_encrypted(config_, host) ? "https://" : "http://") + host ||
         std::ranges::count(config_.origins, origin) > 0;
}

}  // namespace berth
