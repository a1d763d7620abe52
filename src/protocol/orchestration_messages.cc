#include "protocol/orchestration_messages.h"

#include "base/text.h"
#include "base/time.h"
#include "protocol/codec.h"
#include "protocol/described.h"
#include "protocol/mount_text.h"
#include "session/key.h"

namespace berth {

BERTH_MESSAGE(NewSession, command, args, working_dir, cwd, session_name, cols, rows, env, user)
BOOST_DESCRIBE_STRUCT(Membership, (), (controllers, observers, attachment_count))
BOOST_DESCRIBE_STRUCT(Liveness, (), (agent_connected, has_screen, replay_newest_seq, max_client_lag))
BERTH_MESSAGE(SessionView, session_id, instance_id, agent_id, command_id, session_name, command, argv, pty_ws_url,
              pty_ws_subprotocol, orchestrator_observer_url, orchestrator_controller_url, default_role,
              controller_policy, has_screen, detached, membership, liveness, state, exit_code, signal, outcome,
              waiting_for_input, title, pid, created_at)
BERTH_JSON(std::vector<SessionView>)
BERTH_MESSAGE(AgentSessions, agent_id, sessions)
BERTH_MESSAGE(Signaled, session_id, signal, status)
BERTH_MESSAGE(AgentView, id, instance_id, hostname, status, connected_at, last_heartbeat)
BERTH_MESSAGE(AgentList, agents)
BERTH_MESSAGE(InstanceView, id, name, runtime, state, created_at, image, transport, agent_registered, agent_ready,
              operation_status, container_finished_at)
BERTH_MESSAGE(InstanceList, items)
BERTH_MESSAGE(OperationView, id, kind, instance_id, state, created_at, completed_at, result, error)
BERTH_MESSAGE(Problem, type, title, status, code, detail)

SessionView view_of(const SessionInfo& session, const Instance& sandbox, std::string_view host) {
  const std::string id = public_session_id(sandbox.id, session.key);
  SessionView view{.session_id = id,
                   .instance_id = sandbox.id,
                   .agent_id = sandbox.name,
                   .command_id = session.key,
                   .session_name = session.name.empty() ? session.key : session.name,
                   .command = join(session.argv, " "),
                   .argv = session.argv,
                   .pty_ws_url = fmt::format("{}/agents/{}/sessions/{}/attach", host, sandbox.id, id),
                   .orchestrator_observer_url = fmt::format("/ws/sessions/{}/orchestrate?role=observer", id),
                   .orchestrator_controller_url = fmt::format("/ws/sessions/{}/orchestrate?role=controller", id),
                   .has_screen = session.terminal,
                   .detached = session.detached,
                   .membership = {.attachment_count = session.readers.size()},
                   .liveness = {.has_screen = session.terminal, .replay_newest_seq = session.log_end},
                   .state = session.outcome ? "ended" : "running",
                   .outcome = session.outcome,
                   .waiting_for_input = session.waiting_for_input,
                   .title = session.title,
                   .pid = session.pid,
                   .created_at = rfc3339_millis(session.started_at)};
  for (const ReaderInfo& reader : session.readers) {
    (reader.controls ? view.membership.controllers : view.membership.observers).push_back(reader.client);
    view.liveness.max_client_lag = std::max(view.liveness.max_client_lag, reader.lag);
  }
  if (session.outcome) view.exit_code = exit_status(*session.outcome);
  if (session.outcome && session.outcome->ending == Ending::signaled) view.signal = session.outcome->signal;
  return view;
}

SessionView view_of(const TranscriptRecord& record, std::string_view host) {
  SessionView view = view_of(record.session, {.id = record.sandbox_id, .name = record.sandbox_name}, host);
  view.liveness.agent_connected = view.liveness.has_screen = false;
  if (!record.session.outcome) view.state = record.closed ? "ended" : "unreachable";
  return view;
}

InstanceView view_of(const Instance& sandbox) {
  InstanceView view{.id = sandbox.id,
                    .name = sandbox.name,
                    .runtime = sandbox.runtime,
                    .state = sandbox.status,
                    .created_at = sandbox.created_at,
                    .image = sandbox.image,
                    .agent_ready = sandbox.status == SandboxStatus::running};
  view.container_finished_at = sandbox.stopped_at;
  view.agent_registered = view.agent_ready || sandbox.status == SandboxStatus::paused;
  view.operation_status = sandbox.status == SandboxStatus::creating ? "bootstrap_pending" : "not_ready";
  if (view.agent_registered) view.operation_status = view.agent_ready ? "ready" : "registered";
  return view;
}

CreateRequest parse_new_instance(std::string_view body) {
  boost::json::value value = codec::parse(trim(body).empty() ? "{}" : body);
  codec::expect(value.is_object(), "the JSON", "an object");
  std::vector<std::string> mounts;
  codec::decode(std::exchange(value.get_object()["mounts"], nullptr), mounts, "mounts");
  CreateRequest request = parse_create_request(boost::json::serialize(value));
  if (request.name.empty()) fail(Fault::invalid, "name is required");
  for (const std::string& text : mounts) {
    if (!text.starts_with('/'))
      fail(Fault::invalid, "a mount's path on the host must be absolute, as in /srv/src:/work");
    request.mounts.push_back(parse_mount(text));
  }
  codec::refuse_fields(value.get_object(), {"loadout", "agentshare"});
  if (const auto* labels = value.get_object().if_contains("labels")) codec::decode(*labels, request.tags, "labels");
  return request;
}

}  // namespace berth
