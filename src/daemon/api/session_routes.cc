// /vms/NAME/sessions: the session protocol, between a client and an agent.

#include "async/together.h"
#include "attach/agent_client.h"
#include "attach/frames.h"
#include "base/error.h"
#include "base/text.h"
#include "daemon/api/found_session.h"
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

Task<> refuse_any_frame(Connection& client, const Visit& visit) {
  if (co_await client.fill_to(1)) visit.note("session.write", 403, "an observer sends nothing");
}

Task<std::unique_ptr<Connection>> dial_and_record(Transcripts& transcripts, std::shared_ptr<Sandbox> sandbox,
                                                  std::string key, std::string opening) {
  const auto start = from_json<OpenRequest>(std::string_view(opening).substr(FrameHeader::size)).start;
  auto agent = co_await dialer_for(sandbox)(key, std::move(opening));
  if (start && (start->terminal || start->detached)) co_await transcripts.follow(sandbox, key);
  co_return agent;
}

// An observer is shown only what has a transcript. The archive's view would let it slow the command.
Task<> require_right_to_open(const Api& api, const FoundSession& session, const OpenRequest& request) {
  const SandboxRecord& sandbox = session.sandbox->record();
  if (may_control(api.token, sandbox, api.config)) co_return;
  if (!request.start && request.controller.empty() && request.view != View::archive) {
    const SessionInfo info = co_await session.info();
    if (info.terminal || info.detached) co_return;
  }
  require_control(api.token, sandbox, api.config);
}

void describe_opening(const OpenRequest& request, Visit& visit) {
  if (request.start) {
    visit.action = "session.start";
    if (!request.start->argv.empty()) visit.detail = program_of(request.start->argv.front());
  } else if (!request.controller.empty()) {
    visit.action = request.claim == Claim::takeover ? "lease.takeover" : "lease.acquire";
  }
}

// The agent's first frame tells whether the client got what it asked for.
Task<> pass_agent_frames(Connection& agent, Connection& client, Visit& visit, bool& attached) {
  co_await client.write();
  const bool answered = co_await agent.fill_to(FrameHeader::size);
  attached = answered && FrameHeader::decode(agent.buffered()).type == FrameType::attached;
  if (answered) co_await client.write(agent.take(agent.buffered().size()));
  visit.record(attached ? 200 : http_status(answered ? Fault::conflict : Fault::disconnected));
  co_await relay(agent, client);
}

Task<> attach(const Api& api, Exchange& exchange) {
  const auto sandbox = api.sandbox_of(exchange);
  static_cast<void>(sandbox->running_machine());  // So that a refusal is an HTTP status, before the upgrade.
  const FoundSession session{sandbox, key_of(exchange)};
  if (!exchange.asks_for_upgrade(session_protocol)) co_return co_await exchange.demand_upgrade(session_protocol);

  Connection& client = exchange.upgrade(session_protocol);
  std::unique_ptr<Connection> agent;
  OpenRequest request;
  Refusal refusal;
  try {
    const Frame opening = co_await read_opening(client);
    request = from_json<OpenRequest>(opening.payload);
    describe_opening(request, api.visit);
    co_await require_right_to_open(api, session, request);
    agent = co_await dial_and_record(api.transcripts, sandbox, session.key, std::string(opening.whole));
  } catch (const Error& error) {
    refusal = {error.fault(), error.what()};
  }
  if (!agent) {
    api.visit.record(http_status(refusal.fault), refusal.error);
    // A stream that merely breaks has the client dial again, and learn then what became of the sandbox.
    if (refusal.fault == Fault::disconnected || refusal.fault == Fault::unavailable) co_return client.close();
    co_return co_await refuse(client, refusal);
  }

  const bool leases = !request.controller.empty() && (!request.start || request.start->terminal);
  bool attached = false;
  co_await together(pass_agent_frames(*agent, client, api.visit, attached),
                    may_control(api.token, sandbox->record(), api.config) ? pass_client_frames(client, *agent)
                                                                          : refuse_any_frame(client, api.visit),
                    [&] {
                      agent->close();
                      client.close();
                    });
  if (attached && leases) api.visit.note("lease.release");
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

SessionDialer recording_dialer_for(const Api& api, std::shared_ptr<Sandbox> sandbox) {
  return std::bind_front(dial_and_record, std::ref(api.transcripts), std::move(sandbox));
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
