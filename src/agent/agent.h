#pragma once

#include <list>
#include <string>

#include "agent/session_table.h"
#include "attach/attachment.h"
#include "link/listener.h"
#include "net/http_server.h"
#include "transfer/file_views.h"

namespace berth {

class Agent {
 public:
  // With an empty token, a TCP listener is open to all.
  Agent(Loop& loop, LaunchSettings settings, std::string token);

  // Both return the address that they listen on.
  std::string listen(std::string_view address);
  std::string listen_for_lines(std::string_view address);

  // As the first process of a VM, whose settings come from the host later.
  void serve_vm(Fd port, std::string mark);

  // Serves until SIGTERM or SIGINT, or until the machine's sole session is over.
  Task<> run();

 private:
  void add_routes();
  Task<> serve_http(Connection& connection, Listener::Guard guard);
  Task<> upgrade_to_session(Exchange& exchange);
  Task<> upgrade_to_files(Exchange& exchange);
  SessionDialer dial_self();
  FileDialer dial_own_files();
  Task<> set_up_vm(Exchange& exchange);
  void end_with_sole_session();
  Task<> shut_down();

  Loop& loop_;
  Signals stop_signals_;
  Reaper reaper_;
  SessionContext context_;
  SessionTable sessions_;
  HttpServer server_;
  std::string token_;
  Time started_ = Clock::now();
  std::list<Listener> listeners_;
  int setups_ = 0;
};

}  // namespace berth
