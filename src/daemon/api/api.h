#pragma once

#include <deque>
#include <functional>
#include <memory>

#include "attach/attachment.h"
#include "base/home.h"
#include "daemon/sandboxes.h"
#include "daemon/transcript/transcripts.h"
#include "net/http_server.h"

namespace berth {

// What the routes work with.
struct Api {
  // The one that a path under /vms names.
  [[nodiscard]] std::shared_ptr<Sandbox> sandbox_of(const Exchange& exchange) const {
    return sandboxes.get(exchange.path().at(1));
  }

  // Where the caller can open a WebSocket.
  [[nodiscard]] std::string host_for(Exchange& exchange) const;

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
  DaemonInfo info;
  std::function<void()> shut_down;
};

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
std::vector<ApiRoute> system_routes();

// What ?timeout= gives a machine to start.
Duration start_patience(const Query& query);

using ReportPhase = std::function<Task<>(std::string phase, std::string message)>;

// If the client asks for a stream, this answers with the work's progress, and last its result or its error. Otherwise
// it only does the work.
Task<CreateEvent> with_progress(Exchange& exchange, std::function<Task<CreateEvent>(ReportPhase)> work);

Task<> serve_orchestrator(const Api& api, Exchange& exchange);
Task<> serve_pty_socket(const Api& api, Exchange& exchange);

SessionDialer dialer_for(std::shared_ptr<Sandbox> sandbox);
// A terminal or a detached command that is started through this one gets a transcript.
SessionDialer recording_dialer_for(const Api& api, std::shared_ptr<Sandbox> sandbox);

}  // namespace berth
