// berth session: commands that run, or ran, in any sandbox.

#include <algorithm>

#include "base/process.h"
#include "base/text.h"
#include "cli/foreground.h"
#include "cli/output.h"
#include "cli/verb.h"

namespace berth {
namespace {

// One sandbox that does not answer must not hide the sessions of the others.
Task<std::vector<SessionInfo>> all_sessions(Client& client) {
  std::vector<SessionInfo> sessions;
  for (const Instance& instance : co_await client.list()) {
    if (instance.status == SandboxStatus::stopped || instance.status == SandboxStatus::creating) continue;
    try {
      std::ranges::move(co_await client.sessions(instance.id), std::back_inserter(sessions));
    } catch (const Error& error) {
      if (error.fault() != Fault::not_found) tell(fmt::format("leaving out {}: {}", instance.name, error.what()));
    }
  }
  co_return sessions;
}

// Declares ID, parses, and finds that session.
Task<SessionInfo> parse_session(Invocation& call) {
  std::optional<std::string> given;
  call.arguments.option("ID", "", given, "The session's id, or enough of its start");
  call.arguments.parse();
  const std::string prefix = given.value_or("");
  if (prefix.empty()) throw UsageError("give a session's id; berth session list shows them");

  auto sessions = co_await all_sessions(call.client());
  std::erase_if(sessions, [&](const SessionInfo& session) { return !session.id.value_or("").starts_with(prefix); });
  if (sessions.empty()) fail(Fault::not_found, "there is no session {} in a running sandbox", prefix);
  if (sessions.size() > 1)
    throw UsageError(fmt::format("{} sessions begin with {}; give more", sessions.size(), prefix));
  co_return sessions.front();
}

Attachment observe(Client& client, const SessionInfo& session, bool follow) {
  return {client.dialer(session.sandbox.value_or("")), {.key = session.key, .control = false, .follow = follow}};
}

Task<Outcome> outcome_of(Client& client, SessionInfo session) {
  if (session.outcome) co_return *session.outcome;
  NoOutput nowhere;
  co_return (co_await observe(client, session, true).run(nowhere)).value_or(Outcome{});
}

std::string state_of(const SessionInfo& session) {
  if (!session.outcome) return "running";
  if (!session.outcome->started()) return "not started";
  if (session.outcome->stopped == StopCause::timeout) return "timed out";
  if (session.outcome->ending == Ending::signaled) return signal_name(session.outcome->signal);
  return fmt::format("exit {}", session.outcome->code);
}

Task<int> list_sessions(Invocation& call) {
  std::optional<std::string> sandbox;
  call.arguments.option("--agent", "NAME", sandbox, "Only those of this sandbox");
  call.takes_json();
  call.arguments.parse();
  const auto sessions = co_await (sandbox ? call.client().sessions(*sandbox) : all_sessions(call.client()));
  Table table{{"ID", "SANDBOX", "STATE", "AGE", "COMMAND"}};
  for (const SessionInfo& session : sessions) {
    table.push_back({session.id.value_or(""), session.sandbox.value_or(""), state_of(session),
                     format_age(session.started_at),
                     session.argv.empty() ? "(login shell)" : join(session.argv, " ").substr(0, 80)});
  }
  call.json() ? print_json(sessions) : print_table(table);
  co_return 0;
}

Task<int> show_log(Invocation& call) {
  bool follow = false;
  call.arguments.flag("-f,--follow", follow, "Go on until the command ends");
  const SessionInfo session = co_await parse_session(call);
  Attachment attachment = observe(call.client(), session, follow);
  StdioSink sink(call.loop, [&] { attachment.leave(); });
  co_await attachment.run(sink);
  co_return sink.failure_status().value_or(0);
}

Task<int> await_end(Invocation& call) {
  const SessionInfo session = co_await parse_session(call);
  co_return report_outcome(co_await outcome_of(call.client(), session));
}

Task<int> end(Invocation& call) {
  const SessionInfo session = co_await parse_session(call);
  try {
    co_await call.client().stop_session(session.sandbox.value_or(""), session.key);
    co_await outcome_of(call.client(), session);
  } catch (const Error& error) {
    if (error.fault() != Fault::not_found) throw;  // Otherwise it has ended, and its client has let it go.
  }
  co_return 0;
}

}  // namespace

std::vector<Verb> session_verbs() {
  return {
      {"session list", "List running commands, and detached ones that have ended", "berth session list --agent web",
       list_sessions},
      {"session log", "Print a session's output", "berth session log -f 3f2a", show_log},
      {"session wait", "Wait for a session to end, and exit with its status", "berth session wait 3f2a", await_end,
       true},
      {"session kill", "End a session's command and its children", "berth session kill 3f2a", end},
  };
}

}  // namespace berth
