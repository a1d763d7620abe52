// berth session: commands that run, or ran, in any sandbox.

#include <algorithm>

#include "base/process.h"
#include "base/text.h"
#include "cli/asciicast.h"
#include "cli/flags.h"
#include "cli/foreground.h"
#include "cli/output.h"
#include "cli/session_choice.h"
#include "cli/verb.h"

namespace berth {
namespace {

// Declares ID, parses, and finds that session.
Task<SessionView> parse_session(Invocation& call) {
  std::optional<std::string> given;
  call.arguments.option("ID", "", given, session_help);
  call.arguments.parse();
  co_return co_await call.client().session(co_await choose_session(call.client(), given.value_or("")));
}

Attachment observe(Client& client, const SessionView& session, bool follow, Position from = 0) {
  return {client.dialer(session.instance_id),
          {.key = session.command_id, .control = false, .follow = follow, .position = from}};
}

Task<Outcome> outcome_of(Client& client, SessionView session) {
  if (session.outcome) co_return *session.outcome;
  NoOutput nowhere;
  co_return (co_await observe(client, session, true).run(nowhere)).value_or(Outcome{});
}

std::string state_of(const SessionView& session) {
  if (!session.outcome && session.state != "running") return session.state == "ended" ? "cut off" : session.state;
  if (!session.outcome) return session.waiting_for_input ? "waiting" : "running";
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
  const auto sessions = co_await (sandbox ? call.client().sessions(*sandbox) : call.client().sessions());
  Table table{{"ID", "SANDBOX", "NAME", "STATE", "AGE", "COMMAND"}};
  for (const SessionView& session : sessions) {
    table.push_back({session.session_id, session.agent_id,
                     session.session_name == session.command_id ? "" : session.session_name, state_of(session),
                     format_age(parse_rfc3339(session.created_at).value_or(unix_ms())),
                     session.argv.empty() ? "(login shell)" : session.command.substr(0, 80)});
  }
  call.json() ? print_json(sessions) : print_table(table);
  co_return 0;
}

Task<int> new_session(Invocation& call) {
  std::optional<std::string> name;
  std::optional<std::string> cols;
  std::optional<std::string> rows;
  std::optional<std::string> folder;
  std::optional<std::string> user;
  std::vector<std::string> argv;
  call.takes_sandbox();
  call.arguments.option("--name", "NAME", name, "A name for the session, to use as SANDBOX/NAME");
  call.arguments.option("--cols", "N", cols, "The terminal's width (120)");
  call.arguments.option("--rows", "N", rows, "Its height (40)");
  call.arguments.option("-w,--workdir", "DIR", folder, "The folder to start in (/work)");
  call.arguments.option("-u,--user", "USER[:GROUP]", user, "The user to run as, such as root");
  EnvironmentFlags environment(call.arguments);
  call.takes_json();
  call.arguments.optional_command(argv);
  call.arguments.parse();

  NewSession request{.cwd = folder.value_or(""),
                     .session_name = name.value_or(""),
                     .env = environment.environment(),
                     .user = user.value_or("")};
  if (cols) request.cols = parse_number<int>(*cols).value_or(0);
  if (rows) request.rows = parse_number<int>(*rows).value_or(0);
  if (!argv.empty()) {
    request.command = argv.front();
    request.args.assign(argv.begin() + 1, argv.end());
  }
  const std::string sandbox = co_await call.sandbox();
  co_await environment.give_secrets(call.client(), sandbox, request.env);
  const SessionView session = co_await call.client().create_session(sandbox, std::move(request));
  call.json() ? print_json(session) : print(session.session_id + "\n");
  co_return 0;
}

Task<int> attach_session(Invocation& call) {
  bool write = false;
  bool takeover = false;
  call.arguments.flag("--write", write, "Ask for the lease, to type; without it you only watch");
  call.arguments.flag("--takeover", takeover, "Take the lease from whoever holds it");
  const SessionView session = co_await parse_session(call);
  if (!session.has_screen) fail(Fault::invalid, "the session has no terminal; use berth session log -f");
  Foreground foreground(call.loop, call.client().dialer(session.instance_id),
                        {.key = session.command_id,
                         .control = write || takeover,
                         .terminal = true,
                         .claim = takeover ? Claim::takeover : Claim::if_free,
                         .view = View::live,
                         .position = from_now});
  foreground.allow_detaching();
  const int status = co_await foreground.run();
  if (foreground.detached()) tell_how_to_attach(session.command_id);
  co_return status;
}

Task<int> remove_session(Invocation& call) {
  const SessionView session = co_await parse_session(call);
  co_await call.client().remove_session(session.instance_id, session.command_id);
  co_return 0;
}

Task<int> show_log(Invocation& call) {
  bool follow = false;
  call.arguments.flag("-f,--follow", follow, "Go on until the command ends");
  const SessionView session = co_await parse_session(call);
  Position from = 0;
  if (session.has_screen || session.detached) {
    from = co_await call.client().read_recording(session.session_id, [](Frame frame) {
      if (frame.type == FrameType::out) print(frame.payload);
      if (frame.type == FrameType::err) std::ignore = write_all(STDERR_FILENO, frame.payload);
      if (frame.type == FrameType::gap) tell("some of the output is missing here");
    });
    const bool runs = session.state == "running";
    if (!runs && !session.outcome)
      tell("the session was cut off or cannot be reached, so its last output may be missing");
    if (!follow || !runs) co_return 0;
  }
  Attachment attachment = observe(call.client(), session, follow, from);
  StdioSink sink(call.loop, [&] { attachment.leave(); });
  co_await attachment.run(sink);
  co_return sink.failure_status().value_or(0);
}

Task<int> export_session(Invocation& call) {
  const SessionView session = co_await parse_session(call);
  Asciicast cast(session.has_screen);
  co_await call.client().read_recording(session.session_id,
                                        [&](Frame frame) { print(with_controls_escaped(cast.lines_for(frame))); });
  print(cast.finish());
  co_return 0;
}

Task<int> show_events(Invocation& call) {
  call.takes_json();
  call.arguments.parse();
  co_await call.client().follow_events([&](const Event& event) {
    if (call.json()) return print_json(event);
    print_table({{rfc3339_millis(event.ts), event.type, event.sandbox.value_or(""), event.session_id.value_or(""),
                  event.exit_code ? std::to_string(*event.exit_code) : event.text.value_or("")}});
  });
  co_return 0;
}

Task<int> await_end(Invocation& call) {
  const SessionView session = co_await parse_session(call);
  co_return report_outcome(co_await outcome_of(call.client(), session));
}

Task<int> end(Invocation& call) {
  const SessionView session = co_await parse_session(call);
  try {
    co_await call.client().stop_session(session.instance_id, session.command_id);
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
      {"session new", "Start a terminal that runs with nobody attached, and print its id",
       "berth session new web --name editor -- vim notes.txt", new_session},
      {"session attach", "Show a terminal in yours; Ctrl-] d leaves it running",
       "berth session attach --write web/editor", attach_session, true},
      {"session log", "Print a session's output", "berth session log -f 3f2a", show_log},
      {"session export", "Print a session as asciicast v2", "berth session export 3f2a >demo.cast", export_session},
      {"events", "Print each change of a sandbox or a session as it happens", "berth events --json", show_events},
      {"session wait", "Wait for a session to end, and exit with its status", "berth session wait 3f2a", await_end,
       true},
      {"session kill", "End a session's command and its children", "berth session kill 3f2a", end},
      {"session rm", "End a session if need be, and forget it", "berth session rm web/editor", remove_session},
  };
}

}  // namespace berth
