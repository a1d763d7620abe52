#include "daemon/api/found_session.h"

#include "async/together.h"
#include "attach/agent_client.h"
#include "base/text.h"
#include "session/key.h"

namespace berth {
namespace {

Task<FoundSession> search_sandboxes(const Api& api, std::string id) {
  for (const auto& sandbox : api.visible_sandboxes()) {
    if (auto key = session_key_in(sandbox->record().id, id)) co_return FoundSession{sandbox, std::move(*key)};
    if (!is_session_key(id) || sandbox->status() != SandboxStatus::running) continue;
    const FoundSession candidate{sandbox, id};
    try {
      co_await candidate.info();
      co_return candidate;
    } catch (const Error&) {
      continue;
    }
  }
  if (api.find_transcript(id)) fail(Fault::not_found, "the session's sandbox is gone, and only its transcript is left");
  fail(Fault::not_found, "there is no session {}", printable(id.substr(0, 80)));
}

}  // namespace

Task<FoundSession> FoundSession::find(const Api& api, std::string id) {
  FoundSession session = co_await search_sandboxes(api, std::move(id));
  if (api.role_of_route >= Role::controller) require_control(api.token, session.sandbox->record(), api.config);
  co_return session;
}

std::string FoundSession::id() const { return public_session_id(sandbox->record().id, key); }

Task<std::unique_ptr<Connection>> FoundSession::connect() const {
  const auto machine = sandbox->running_machine();
  co_return co_await machine->link().open();
}

Task<std::string> FoundSession::ask(std::string method, std::string rest) const {
  const auto machine = sandbox->running_machine();
  co_return to_valid_utf8(co_await ask_agent(machine->link(), {.method = method, .target = "/sessions/" + key + rest}));
}

Task<SessionInfo> FoundSession::info() const {
  auto info = from_json<SessionInfo>(co_await ask("GET", "/info"));
  info.key = key;
  co_return info;
}

Task<Snapshot> FoundSession::snapshot(bool with_ansi) const {
  auto snapshot = from_json<Snapshot>(co_await ask("GET", with_ansi ? "/screen?ansi=true" : "/screen"));
  snapshot.session_id = id();
  co_return snapshot;
}

Task<ScreenText> FoundSession::text() const { co_return from_json<ScreenText>(co_await ask("GET", "/text")); }

Task<DriveReply> FoundSession::drive(Connection& agent, DriveRequest request) const {
  validate(request);
  const HttpRequest post{.method = "POST", .target = "/sessions/" + key + "/drive", .body = to_json(request)};
  const Duration takes(request.wait_lease_ms + request.timeout_ms);
  std::string body;
  bool over = false;
  Notifier ended;
  const auto ask = [&]() -> Task<> { body = co_await ask_agent(agent, post, takes); };
  // A wait outlasts a pause that ends in time. After that, the sandbox's state is the reason to give.
  const auto watch = [&]() -> Task<> {
    for (Time due = after(takes); !over && !co_await ended.wait(due); due = after(std::chrono::milliseconds(100))) {
      std::ignore = sandbox->running_machine();
    }
  };
  co_await together(ask(), watch(), [&] {
    over = true;
    ended.notify_all();
    if (body.empty()) agent.close();
  });
  auto reply = from_json<DriveReply>(to_valid_utf8(body));
  reply.screen.session_id = id();
  co_return reply;
}

}  // namespace berth
