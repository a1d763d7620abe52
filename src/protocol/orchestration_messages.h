#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "protocol/daemon_messages.h"
#include "protocol/session_messages.h"
#include "protocol/transcript_messages.h"

// What /api/v1 and /api/v2 say of sessions, agents and instances.

namespace berth {

struct NewSession {
  std::string command;
  std::vector<std::string> args;
  std::string working_dir;
  std::string cwd;
  std::string session_name;
  int cols = TerminalSize{}.cols;
  int rows = TerminalSize{}.rows;
  Environment env;
  std::string user;
};

struct Membership {
  std::vector<std::string> controllers;
  std::vector<std::string> observers;
  size_t attachment_count = 0;
};

struct Liveness {
  bool agent_connected = true;
  bool has_screen = false;
  Position replay_newest_seq = 0;
  std::uint64_t max_client_lag = 0;
};

struct SessionView {
  std::string session_id;
  std::string instance_id;
  std::string agent_id;
  std::string command_id;  // Its key.
  std::string session_name;
  std::string command;
  std::vector<std::string> argv;
  std::string pty_ws_url;
  std::string pty_ws_subprotocol = "pty-ws.v1";
  std::string orchestrator_observer_url;
  std::string orchestrator_controller_url;
  std::string default_role = "observer";
  std::string controller_policy =
      "One controller at a time. A client that asks while the lease is held is attached as an observer.";
  bool has_screen = false;
  bool detached = false;
  Membership membership;
  Liveness liveness;
  std::string state;
  std::optional<int> exit_code;
  std::optional<int> signal;
  std::optional<Outcome> outcome;
  bool waiting_for_input = false;
  std::optional<std::string> title;
  int pid = 0;
  std::string created_at;
};

// `host` is where a WebSocket reaches the daemon, with ws:// or wss:// before it.
SessionView view_of(const SessionInfo& session, const Instance& sandbox, std::string_view host);

// Of one that its agent no longer has.
SessionView view_of(const TranscriptRecord& record, std::string_view host);

struct AgentSessions {
  std::string agent_id;
  std::vector<SessionView> sessions;
};

struct Signaled {
  std::string session_id;
  int signal = 0;
  std::string status = "signaled";
};

struct AgentView {
  std::string id;
  std::string instance_id;
  std::string hostname;
  std::string status;
  std::int64_t connected_at = 0;
  std::int64_t last_heartbeat = 0;
};

struct AgentList {
  std::vector<AgentView> agents;
};

struct InstanceView {
  std::string id;
  std::string name;
  std::string runtime;
  SandboxStatus state = SandboxStatus::creating;
  std::string created_at;
  std::string image;
  std::string transport = "uds";
  bool agent_registered = false;
  bool agent_ready = false;
  std::string operation_status;
  std::optional<std::string> container_finished_at;
};

InstanceView view_of(const Instance& sandbox);

struct InstanceList {
  std::vector<InstanceView> items;
};

// Fails, by name, on a field that asks for something berth cannot give.
CreateRequest parse_new_instance(std::string_view body);

struct OperationView {
  std::string id;
  std::string kind;
  std::string instance_id;
  std::string state = "running";
  std::string created_at;
  std::optional<std::string> completed_at;
  std::optional<InstanceView> result;
  std::optional<std::string> error;
};

struct Problem {
  std::string type = "about:blank";
  std::string title;
  int status = 0;
  std::string code;
  std::string detail;
};

}  // namespace berth
