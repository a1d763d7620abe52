// /api/v1: making, listing, reading and driving sessions.

#include <boost/uuid/name_generator_sha1.hpp>

#include "async/together.h"
#include "base/process.h"
#include "base/text.h"
#include "daemon/api/found_session.h"
#include "session/key.h"

namespace berth {
namespace {

// The same key makes the same session, and the agent never starts one twice.
std::string key_for(std::string_view idempotency_key) {
  if (idempotency_key.empty()) return make_session_key();
  const auto hash = boost::uuids::name_generator_sha1(boost::uuids::ns::url())(std::string(idempotency_key));
  return fmt::format("{:02x}", fmt::join(hash.begin(), hash.begin() + 10, ""));
}

Command command_for(const NewSession& request) {
  Command command{.argv = request.args,
                  .env = request.env,
                  .cwd = request.cwd.empty() ? request.working_dir : request.cwd,
                  .user = request.user,
                  .terminal = checked_size(request.cols, request.rows),
                  .input = true,
                  .detached = true,
                  .name = request.session_name};
  if (request.command.empty() && !request.args.empty()) fail(Fault::invalid, "args need a command");
  if (!request.command.empty()) command.argv.insert(command.argv.begin(), request.command);
  validate(command);
  return command;
}

Task<> create_session(const Api& api, Exchange& exchange) {
  const std::string body = co_await exchange.read_body(largest_payload / 2);
  Attachment::Plan plan = Attachment::starting(command_for(from_json<NewSession>(trim(body).empty() ? "{}" : body)));
  plan.key = key_for(exchange.head().field("idempotency-key"));
  plan.view = View::none;
  if (!plan.start->argv.empty()) api.visit.detail = program_of(plan.start->argv.front());
  const FoundSession session{api.sandbox(exchange.path().at(3)), plan.key};
  NoOutput nowhere;
  const auto outcome = co_await Attachment(recording_dialer_for(api, session.sandbox), std::move(plan)).run(nowhere);
  if (outcome && !outcome->started()) {
    co_await session.ask("DELETE", "");
    fail(Fault::invalid, "{}", outcome->error);
  }
  const SessionInfo info = co_await session.info();
  co_await exchange.reply_json(to_json(view_of(info, session.sandbox->instance(), api.host_for(exchange))));
}

Task<> add_sessions(std::shared_ptr<Sandbox> sandbox, std::string host, std::vector<SessionView>& all) {
  try {
    std::ranges::move(co_await sandbox->sessions(host), std::back_inserter(all));
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): one that does not answer must not hide the others.
  }
}

// Those that agents have, and those of which only a transcript is left. With a sandbox's name or id, only its own.
Task<std::vector<SessionView>> gather(const Api& api, std::string host, std::string of = {}) {
  const auto is_wanted = [&](const std::string& id, const std::string& name) {
    return api.token.sees(id) && (of.empty() || of == id || of == name);
  };
  std::vector<SessionView> all;
  std::vector<Task<>> askings;
  for (const auto& sandbox : api.sandboxes.all()) {
    if (!is_wanted(sandbox->record().id, sandbox->record().name)) continue;
    if (!of.empty()) of = sandbox->record().id;  // And not of an earlier one of that name.
    askings.push_back(add_sessions(sandbox, host, all));
  }
  const bool sandbox_exists = !askings.empty();
  co_await all_of(std::move(askings));
  std::set<std::string> live;
  for (const SessionView& session : all) live.insert(session.session_id);
  for (const auto& [id, transcript] : api.transcripts.all()) {
    const TranscriptRecord& record = transcript->record();
    if (!live.contains(id) && is_wanted(record.sandbox_id, record.sandbox_name)) all.push_back(view_of(record, host));
  }
  if (!of.empty() && !sandbox_exists && all.empty()) std::ignore = api.sandbox(of);
  std::ranges::sort(all, {}, &SessionView::created_at);
  co_return all;
}

Task<> list_all(const Api& api, Exchange& exchange) {
  co_await exchange.reply_json(to_json(co_await gather(api, api.host_for(exchange))));
}

Task<> list_of_agent(const Api& api, Exchange& exchange) {
  const std::string& name = exchange.path().at(3);
  co_await exchange.reply_json(to_json(AgentSessions{name, co_await gather(api, api.host_for(exchange), name)}));
}

// A name may have been used before, so the newest is meant.
Task<> remove_session(const Api& api, Exchange& exchange) {
  const std::string& name = exchange.path().at(5);
  std::optional<SessionView> found;
  for (const SessionView& session : co_await gather(api, {}, exchange.path().at(3))) {
    if (session.session_name == name || session.command_id == name) found = session;
  }
  if (!found) fail(Fault::not_found, "there is no session {}", printable(name.substr(0, 80)));
  const auto may_still_run = [&](const auto& sandbox) {
    return sandbox->record().id == found->instance_id && sandbox->status() == SandboxStatus::paused;
  };
  if (found->liveness.agent_connected || std::ranges::any_of(api.sandboxes.all(), may_still_run)) {
    co_await FoundSession{api.sandbox(found->instance_id), found->command_id}.ask("DELETE", "");
  }
  co_await api.transcripts.remove(found->session_id);
  co_await exchange.reply(204, text_type, "");
}

Task<FoundSession> session_of(const Api& api, const Exchange& exchange) {
  return FoundSession::find(api, exchange.path().at(3));
}

Task<> show_session(const Api& api, Exchange& exchange) {
  SessionView view;
  try {
    const FoundSession session = co_await session_of(api, exchange);
    const SessionInfo info = co_await session.info();
    view = view_of(info, session.sandbox->instance(), api.host_for(exchange));
  } catch (const Error&) {
    const auto transcript = api.find_transcript(exchange.path().at(3));
    if (!transcript) throw;
    view = view_of(transcript->record(), api.host_for(exchange));
  }
  co_await exchange.reply_json(to_json(view));
}

Task<> signal_session(const Api& api, Exchange& exchange) {
  const std::string name = exchange.query().get("signal");
  const int signal = parse_signal(name.empty() ? "TERM" : name);
  const FoundSession session = co_await session_of(api, exchange);
  co_await session.ask("POST", fmt::format("/signal?signal={}", signal));
  co_await exchange.reply_json(to_json(Signaled{session.id(), signal}));
}

Task<> show_screen(const Api& api, Exchange& exchange) {
  const FoundSession session = co_await session_of(api, exchange);
  co_await exchange.reply_json(to_json(co_await session.snapshot(exchange.query().is_true("ansi"))));
}

Task<> drive_session(const Api& api, Exchange& exchange) {
  const auto request = from_json<DriveRequest>(co_await exchange.read_body(DriveRequest::largest));
  const FoundSession session = co_await session_of(api, exchange);
  if (!request.write.empty()) {
    api.visit.action = "session.write";
    require_control(api.token, session.sandbox->record(), api.config);
  }
  const auto agent = co_await session.connect();
  DriveReply reply;
  const auto drive = [&]() -> Task<> { reply = co_await session.drive(*agent, request); };
  co_await exchange.until_hangup(drive(), [&] { agent->close(); });
  co_await exchange.reply_json(to_json(reply));
}

}  // namespace

std::vector<ApiRoute> terminal_routes() {
  return {{"GET", "/api/v1/sessions/*/screen", show_screen},
          {"POST", "/api/v1/sessions/*/drive", drive_session},
          {"GET", "/api/v1/sessions", list_all},
          {"GET", "/api/v1/sessions/*", show_session},
          {"DELETE", "/api/v1/sessions/*", signal_session},
          {"POST", "/api/v1/agents/*/sessions", create_session},
          {"GET", "/api/v1/agents/*/sessions", list_of_agent},
          {"DELETE", "/api/v1/agents/*/sessions/*", remove_session},
          {"GET", "/ws/sessions/*/orchestrate", serve_orchestrator},
          {"GET", "/agents/*/sessions/*/attach", serve_pty_socket}};
}

}  // namespace berth
