// /vms/NAME/sessions: the session protocol, between a client and an agent.

#include "async/together.h"
#include "attach/agent_client.h"
#include "attach/frames.h"
#include "base/error.h"
#include "base/text.h"
#include "daemon/api/api.h"
#include "net/relay.h"
#include "net/socket.h"
#include "protocol/json.h"
#include "session/key.h"

namespace berth {
namespace {

const std::string& key_of(const Exchange& exchange) {
  const std::string& key = exchange.path().at(3);
  if (!is_session_key(key)) fail(Fault::invalid, "a session's key is 20 hex digits in lower case");
  return key;
}

// Output passes unread, but what a client sends goes frame by frame, so that nothing else reaches the agent.
Task<> pass_client_frames(Connection& client, Connection& agent) {
  while (const auto frame = co_await read_frame(client)) {
    if (!is_input(frame->type) && frame->type != FrameType::output_ack && frame->type != FrameType::release) break;
    // If the agent is gone, what it sent before may still be on its way to the client.
    co_await agent.write(frame->whole);
  }
}

Task<std::unique_ptr<Connection>> dial_and_record(const Api& api, std::shared_ptr<Sandbox> sandbox, std::string key,
                                                  std::string opening) {
  const auto start = from_json<OpenRequest>(std::string_view(opening).substr(FrameHeader::size)).start;
  auto agent = co_await dialer_for(sandbox)(key, std::move(opening));
  if (start && (start->terminal || start->detached)) co_await api.transcripts.follow(sandbox, key);
  co_return agent;
}

Task<> attach(const Api& api, Exchange& exchange) {
  const auto sandbox = api.sandbox_of(exchange);
  static_cast<void>(sandbox->running_machine());  // So that a refusal is an HTTP status, before the upgrade.
  const std::string& key = key_of(exchange);
  if (!exchange.asks_for_upgrade(session_protocol)) co_return co_await exchange.demand_upgrade(session_protocol);

  Connection& client = exchange.upgrade(session_protocol);
  std::unique_ptr<Connection> agent;
  Refusal refusal;
  try {
    agent = co_await dial_and_record(api, sandbox, key, std::string((co_await read_opening(client)).whole));
  } catch (const Error& error) {
    refusal = {error.fault(), error.what()};
  }
  if (!agent) {
    // A stream that merely breaks has the client dial again, and learn then what became of the sandbox.
    if (refusal.fault == Fault::disconnected || refusal.fault == Fault::unavailable) co_return client.close();
    co_return co_await refuse(client, refusal);
  }
  co_await together(relay(*agent, client), pass_client_frames(client, *agent), [&] {
    agent->close();
    client.close();
  });
}

Task<> list_sessions(const Api& api, Exchange& exchange) {
  const auto sandbox = api.sandbox_of(exchange);
  co_await exchange.reply_json(to_json(co_await sandbox->sessions(api.host_for(exchange))));
}

Task<> stop_session(const Api& api, Exchange& exchange) {
  const auto machine = api.sandbox_of(exchange)->running_machine();
  co_await ask_agent(machine->link(), {.method = "POST", .target = fmt::format("/sessions/{}/stop", key_of(exchange))});
  co_await exchange.reply_json("{}", 202);
}

Task<std::unique_ptr<Connection>> dial(std::shared_ptr<Machine> machine, std::string key, std::string opening) {
  co_return co_await dial_session(machine->link(), std::move(key), std::move(opening));
}

}  // namespace

// A caller on TCP may have come through a tunnel, whose address only it knows.
std::string Api::host_for(Exchange& exchange) const {
  const std::string_view host = exchange.head().field("host");
  if (!host.empty() && !peer_credentials(exchange.connection())) return to_valid_utf8(host);
  return info.url.substr(info.url.rfind('/') + 1);
}

SessionDialer recording_dialer_for(const Api& api, std::shared_ptr<Sandbox> sandbox) {
  return std::bind_front(dial_and_record, std::cref(api), std::move(sandbox));
}

SessionDialer dialer_for(std::shared_ptr<Sandbox> sandbox) {
  return [sandbox = std::move(sandbox)](std::string key, std::string opening) {
    return dial(sandbox->running_machine(), std::move(key), std::move(opening));
  };
}

std::vector<ApiRoute> session_routes() {
  return {{"GET", "/vms/*/sessions", list_sessions},
          {"GET", "/vms/*/sessions/*", attach},
          {"POST", "/vms/*/sessions/*/stop", stop_session}};
}

}  // namespace berth
