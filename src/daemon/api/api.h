#pragma once

#include <deque>
#include <functional>
#include <memory>

#include "async/signals.h"
#include "attach/attachment.h"
#include "base/home.h"
#include "daemon/api/visit.h"
#include "daemon/rights.h"
#include "daemon/sandboxes.h"
#include "daemon/tokens.h"
#include "daemon/transcript/transcripts.h"
#include "net/http_server.h"

namespace berth {

// What the routes work with.
struct Services {
  Loop& loop;
  const Home& home;
  const Config& config;
  const Runtimes& runtimes;
  Sandboxes& sandboxes;
  Secrets& secrets;
  Images& images;
  Pools& pools;
  Events& events;
  Transcripts& transcripts;
  std::deque<std::shared_ptr<OperationView>>& operations;  // The newest, since the daemon started.
  Tokens& tokens;
  Activity& activity;
  const DaemonInfo& info;
  Signals& stop_signals;  // Closing them stops the daemon.
};

// The same for one request, which it does not outlive. Handlers reach sandboxes and transcripts through these
// functions, which keep to what the caller may see and, on a route for controllers, control.
struct Api : Services {
  // Null if there is none.
  [[nodiscard]] std::shared_ptr<Sandbox> find_sandbox(const std::string& name_or_id) const;
  [[nodiscard]] std::shared_ptr<Sandbox> sandbox(const std::string& name_or_id) const;
  // The one that a path under /vms names.
  [[nodiscard]] std::shared_ptr<Sandbox> sandbox_of(const Exchange& exchange) const {
    return sandbox(exchange.path().at(1));
  }
  [[nodiscard]] std::vector<std::shared_ptr<Sandbox>> visible_sandboxes() const;
  // Null if there is none.
  [[nodiscard]] std::shared_ptr<Transcript> find_transcript(const std::string& id) const;
  [[nodiscard]] bool has_image(const std::string& name) const;
  [[noreturn]] void fail_as_out_of_scope() const;

  // Fails unless the caller may ask for that.
  [[nodiscard]] SandboxRecord record_to_create(const CreateRequest& request) const;

  // Where the caller can open a WebSocket, as ws://HOST or wss://HOST.
  [[nodiscard]] std::string host_for(Exchange& exchange) const;

  const Token& token;
  Role role_of_route;
  Visit& visit;
};

// Whether a caller on TCP that gave this Host has used TLS, to the daemon or to a proxy.
bool is_encrypted(const Config& config, std::string_view host);

using ApiHandler = std::function<Task<>(const Api&, Exchange&)>;

struct ApiRoute {
  std::string_view method;
  std::string pattern;
  ApiHandler handler;
};

std::vector<ApiRoute> create_routes();
std::vector<ApiRoute> sandbox_routes();
std::vector<ApiRoute> guest_routes();
std::vector<ApiRoute> sandbox_file_routes();
std::vector<ApiRoute> secret_routes();
std::vector<ApiRoute> image_routes();
std::vector<ApiRoute> session_routes();
std::vector<ApiRoute> terminal_routes();
std::vector<ApiRoute> transcript_routes();
std::vector<ApiRoute> instance_routes();
std::vector<ApiRoute> access_routes();
std::vector<ApiRoute> system_routes();

std::uint64_t number_in_query(const Query& query, std::string_view name, std::uint64_t otherwise);

// What ?timeout= gives a machine to start.
Duration start_patience(const Query& query);

using ReportPhase = std::function<Task<>(std::string phase, std::string message)>;

// If the client asks for a stream, this answers with the work's progress, and last its result or its error. Otherwise
// it only does the work.
Task<CreateEvent> with_progress(const Api& api, Exchange& exchange, std::function<Task<CreateEvent>(ReportPhase)> work);

Task<> serve_orchestrator(const Api& api, Exchange& exchange);
Task<> serve_pty_socket(const Api& api, Exchange& exchange);

SessionDialer dialer_for(std::shared_ptr<Sandbox> sandbox);
// A terminal or a detached command that is started through this one gets a transcript.
SessionDialer recording_dialer_for(const Api& api, std::shared_ptr<Sandbox> sandbox);

}  // namespace berth
