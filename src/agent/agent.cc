#include "agent/agent.h"

#include <array>

#include "agent/account.h"
#include "agent/drive.h"
#include "agent/file_helper.h"
#include "agent/line_view.h"
#include "agent/machine_report.h"
#include "agent/session_stream.h"
#include "agent/tunnel.h"
#include "agent/userdata.h"
#include "agent/vm_export.h"
#include "agent/vm_init.h"
#include "async/memory.h"
#include "attach/views.h"
#include "base/process.h"
#include "base/text.h"
#include "link/serial.h"
#include "net/bearer.h"
#include "net/guest_network.h"
#include "session/key.h"
#include "transfer/secret_view.h"

namespace berth {
namespace {

using namespace std::chrono_literals;

Task<> report_as_text(Exchange& exchange, int status, const std::string& message) {
  return exchange.reply(status, text_type, message + "\n");
}

Task<> serve_own_session(SessionTable& sessions, std::string key, Connection connection) {
  co_await serve_session(sessions, std::move(key), connection);
}

}  // namespace

Agent::Agent(Loop& loop, LaunchSettings settings, std::string token)
    : loop_(loop),
      stop_signals_(loop, std::array{SIGTERM, SIGINT}),
      reaper_(loop),
      context_{loop, reaper_, std::move(settings)},
      sessions_(context_),
      server_(report_as_text),
      token_(std::move(token)) {
  add_routes();
}

void Agent::add_routes() {
  // A command can put anything in the place of these files, so a worker reads them.
  const auto report = [this](std::string_view path, std::function<std::string()> make) {
    server_.route("GET", path, [this, make = std::move(make)](Exchange& exchange) -> Task<> {
      co_await exchange.reply_json(co_await loop_.offload(make));
    });
  };
  report("/health", [this] { return to_json(read_health(since(started_))); });
  report("/readiness", [] { return to_json(read_readiness()); });
  report("/stats", [this] {
    Stats stats = read_stats();
    if (context_.settings.is_init) stats.uptime_sec = std::chrono::duration<double>(since(started_)).count();
    return to_json(stats);
  });

  server_.route("POST", "/exec", [this](Exchange& exchange) { return serve_exec(exchange, dial_self()); });
  server_.route("GET", "/shell", [this](Exchange& exchange) { return serve_shell(loop_, exchange, dial_self()); });
  server_.route("GET", "/sessions", [this](Exchange& exchange) -> Task<> {
    co_await exchange.reply_json(to_json(co_await sessions_.list()));
  });
  for (const FileRoute& route : file_routes()) {
    server_.route(route.method, route.path,
                  [this, &route](Exchange& exchange) { return route.serve(loop_, exchange, dial_own_files()); });
  }
  server_.route("POST", "/secrets/materialize",
                [this](Exchange& exchange) { return serve_materialize(exchange, dial_own_files()); });
  server_.route("GET", "/tunnel", [this](Exchange& exchange) { return serve_tunnel(loop_, exchange); });
  server_.route("GET", "/files", [this](Exchange& exchange) { return upgrade_to_files(exchange); });

  const auto session_of = [this](const Exchange& exchange) { return sessions_.get(exchange.path()[1]); };
  server_.route("GET", "/sessions/*/info", [=](Exchange& exchange) -> Task<> {
    co_await exchange.reply_json(to_json(co_await SessionTable::describe(session_of(exchange))));
  });
  server_.route("GET", "/sessions/*/screen",
                [=](Exchange& exchange) { return serve_screen(session_of(exchange), exchange); });
  server_.route("GET", "/sessions/*/text", [=](Exchange& exchange) {
    const auto session = session_of(exchange);
    return exchange.reply_json(to_json(ScreenText{session->record().log.end, session->record().outcome.has_value(),
                                                  session->has_screen() ? session->screen()->unlogged_text() : ""}));
  });
  server_.route("POST", "/sessions/*/drive",
                [=](Exchange& exchange) { return serve_drive(session_of(exchange), exchange); });
  server_.route("POST", "/sessions/*/signal", [=](Exchange& exchange) {
    session_of(exchange)->signal(parse_signal(exchange.query().get("signal")));
    return exchange.reply_json("{}");
  });
  server_.route("POST", "/archived", [this](Exchange& exchange) -> Task<> {
    co_await exchange.reply_json("{}");
    sessions_.note_archived();
  });
  server_.route("POST", "/userdata", [this](Exchange& exchange) { return serve_userdata(loop_, sessions_, exchange); });
  server_.route("DELETE", "/sessions/*", [this](Exchange& exchange) -> Task<> {
    co_await sessions_.remove(exchange.path()[1]);
    co_await exchange.reply_json("{}");
  });
  server_.route("GET", "/sessions/*", [this](Exchange& exchange) { return upgrade_to_session(exchange); });
  server_.route("POST", "/sessions/*/stop", [=](Exchange& exchange) {
    session_of(exchange)->request_stop(StopCause::requested);
    return exchange.reply_json("{}", 202);
  });
}

Task<> Agent::upgrade_to_session(Exchange& exchange) {
  const std::string& key = exchange.path()[1];
  if (!is_session_key(key)) fail(Fault::invalid, "a session's key is 20 hex digits in lower case");
  if (!exchange.asks_for_upgrade(session_protocol)) return exchange.demand_upgrade(session_protocol);
  return serve_session(sessions_, key, exchange.upgrade(session_protocol));
}

// The helper gets the socket itself, so no byte of a file passes through the agent.
Task<> Agent::upgrade_to_files(Exchange& exchange) {
  if (!exchange.asks_for_upgrade(file_protocol)) co_return co_await exchange.demand_upgrade(file_protocol);
  Connection& client = exchange.connection();
  if (!client.buffered().empty()) fail(Fault::invalid, "wait for the 101 before the first request");
  const int socket = client.stream().socket()->get();
  co_await loop_.offload([&] { start_file_helper(socket, exchange.query().get("user"), context_.settings); });
  co_await exchange.upgrade(file_protocol).write();
  client.close();
}

FileDialer Agent::dial_own_files() {
  return [this](std::string user) -> Task<std::unique_ptr<Connection>> {
    auto ends = make_socket_pair();
    co_await loop_.offload([&] { start_file_helper(ends.second.get(), user, context_.settings); });
    co_return std::make_unique<Connection>(loop_, std::move(ends.first));
  };
}

// The views speak the session protocol here just as they do in the daemon, so each is written once.
SessionDialer Agent::dial_self() {
  return [this](std::string key, std::string opening) -> Task<std::unique_ptr<Connection>> {
    auto [ours, theirs] = make_socket_pair();
    loop_.spawn(serve_own_session(sessions_, std::move(key), Connection(loop_, std::move(theirs))));
    auto connection = std::make_unique<Connection>(loop_, std::move(ours));
    co_await connection->write(opening);
    co_return connection;
  };
}

Task<> Agent::serve_http(Connection& connection, Listener::Guard guard) {
  const bool stranger = guard == Listener::Guard::owner && !peer_is_owner(connection);
  return server_.serve(connection, [this, guard, stranger](Exchange& exchange) {
    if (stranger) fail(Fault::forbidden, "only the agent's own user may use this socket");
    if (guard != Listener::Guard::token) return;
    // Without a token, nothing else keeps a web page from reaching a port on loopback.
    token_.empty() ? refuse_web_pages(exchange.head()) : require_bearer(exchange.head(), token_);
  });
}

std::string Agent::listen(std::string_view address) {
  Listener& listener = listeners_.emplace_back(loop_, address);
  loop_.spawn(listener.serve([this, &listener](Connection& peer) { return serve_http(peer, listener.guard()); }));
  return listener.address();
}

std::string Agent::listen_for_lines(std::string_view address) {
  if (Listener::guard_of(address) != Listener::Guard::owner) fail(Fault::invalid, "--line-listen takes unix:PATH");
  Listener& listener = listeners_.emplace_back(loop_, address);
  loop_.spawn(listener.serve([this](Connection& peer) -> Task<> {
    if (peer_is_owner(peer)) co_await serve_lines(peer, dial_self());
  }));
  return listener.address();
}

void Agent::serve_vm(Fd port, std::string mark) {
  server_.route("POST", "/vm/setup", [this](Exchange& exchange) { return set_up_vm(exchange); });
  server_.route("POST", "/vm/clock", [](Exchange& exchange) -> Task<> {
    set_clock(from_json<VmSetup>(co_await exchange.read_body(largest_payload)).now_ms);
    co_await exchange.reply_json("{}");
  });
  server_.route("POST", "/vm/flush", [this](Exchange& exchange) -> Task<> {
    co_await loop_.offload(::sync);
    co_await exchange.reply_json("{}");
  });
  // The body is a user, and on a second line the path.
  server_.route("POST", "/vm/mounts/*", [this](Exchange& exchange) -> Task<> {
    const std::string body = co_await exchange.read_body(largest_payload);
    co_await loop_.offload([&] {
      const auto [user, path] = cut(body, '\n');
      mount_from_port(exchange.path()[2], std::string(path));
      give_mount_to(user, std::string(path));
    });
    co_await exchange.reply_json("{}");
  });
  server_.route("GET", "/vm/alive", [](Exchange& exchange) { return exchange.reply_json("{}"); });
  server_.route("GET", "/vm/files", [this](Exchange& exchange) -> Task<> {
    Connection& host = exchange.upgrade(vm_files_protocol);
    co_await host.write();
    co_await loop_.offload([socket = host.stream().socket()->get()] { export_disk(socket); });
    host.close();
  });
  server_.route("POST", "/vm/stop", [](Exchange& exchange) {
    ::kill(::getpid(), SIGTERM);
    return exchange.reply_json("{}");
  });
  const auto serve = [](Agent& agent, Connection connection) -> Task<> {
    co_await agent.serve_http(connection, Listener::Guard::nothing);
  };
  loop_.spawn(serve_serial_port(loop_, std::move(port), std::move(mark), [this, serve](Fd stream) {
    loop_.spawn(serve(*this, Connection(loop_, std::move(stream))));
  }));
}

Task<> Agent::set_up_vm(Exchange& exchange) {
  const auto setup = from_json<VmSetup>(co_await exchange.read_body(largest_payload));
  co_await loop_.offload([&] {
    take_identity(setup);
    make_working_folder(setup.guest);
    setup.guest.has_network ? name_the_resolver() : unplug_network();
  });
  context_.settings.guest = setup.guest;
  ++setups_;
  if (setup.is_fork) sessions_.revoke_leases();
  end_with_sole_session();
  co_await exchange.reply_json("{}");
}

void Agent::end_with_sole_session() {
  // A fork of this machine has no sole session, and goes on.
  const auto wait = [](Agent& agent, int setups) -> Task<> {
    co_await agent.sessions_.wait_until_done_with(agent.context_.settings.guest.sole_session);
    if (agent.setups_ == setups) agent.stop_signals_.close();
  };
  if (!context_.settings.guest.sole_session.empty()) loop_.spawn(wait(*this, setups_));
}

Task<> Agent::run() {
  loop_.spawn(reaper_.run());
  loop_.spawn(return_free_memory(sessions_.changed()));
  end_with_sole_session();
  if (co_await stop_signals_.next()) co_await shut_down();
  listeners_.clear();
}

Task<> Agent::shut_down() {
  const Time deadline = after(Session::grace + 1s);
  const bool is_init = context_.settings.is_init;
  sessions_.stop_all();
  // Background jobs get the same grace, before the kernel ends them along with us.
  if (is_init) ::kill(-1, SIGTERM);
  co_await sessions_.wait_until_idle(deadline);
  if (is_init) co_await reaper_.wait_until_childless(deadline);
}

}  // namespace berth
