#pragma once

#include <functional>
#include <string>

#include "async/descriptor.h"
#include "async/signals.h"
#include "base/home.h"
#include "daemon/api/api.h"
#include "daemon/api/gate.h"
#include "daemon/store.h"

namespace berth {

// berthd, put together. It holds nothing that its sandboxes need, so it may be killed at any moment.
class Daemon {
 public:
  // The caller has claimed the home.
  Daemon(Loop& loop, Home home);

  // Serves until it is asked to stop. Sandboxes run on.
  Task<> run(std::function<void()> on_ready);

 private:
  Task<> serve_local(Connection& connection) const;
  Task<> serve_tcp(Connection& connection) const;
  void on_change(const std::shared_ptr<Sandbox>& sandbox, std::string_view what);
  Task<> prune_transcripts();
  Task<> finish_changes();

  Loop& loop_;
  Home home_;
  Signals stop_signals_;
  Config config_;
  std::string admin_token_;
  std::optional<Tls> tls_;
  Store store_;
  Tokens tokens_;
  Activity activity_;
  Gate gate_;
  Secrets secrets_;
  ContainerStore containers_;
  Images images_;
  Runtimes runtimes_;
  Events events_;
  Transcripts transcripts_;
  Pools pools_;
  Sandboxes sandboxes_;
  Descriptor tcp_;
  Descriptor local_;
  std::deque<std::shared_ptr<OperationView>> operations_;
  DaemonInfo info_;
  Services services_;
  HttpServer server_;
};

}  // namespace berth
