#include "agent/tunnel.h"

#include "base/text.h"
#include "net/relay.h"
#include "net/socket.h"
#include "protocol/agent_messages.h"

namespace berth {
namespace {

// A server that is told to listen on localhost takes either.
Task<std::unique_ptr<Connection>> dial_loopback(Loop& loop, std::uint16_t port) {
  try {
    co_return co_await connect_tcp(loop, {"127.0.0.1", port});
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch)
  }
  co_return co_await connect_tcp(loop, {"::1", port});
}

}  // namespace

Task<> serve_tunnel(Loop& loop, Exchange& exchange) {
  const auto port = parse_number<std::uint16_t>(exchange.query().get("port"));
  if (!port) fail(Fault::invalid, "port must be a port's number");
  if (!exchange.asks_for_upgrade(tunnel_protocol)) co_return co_await exchange.demand_upgrade(tunnel_protocol);
  const auto server = co_await dial_loopback(loop, *port);
  Connection& caller = exchange.upgrade(tunnel_protocol);
  co_await splice_together(caller, *server);
  caller.close();
}

}  // namespace berth
