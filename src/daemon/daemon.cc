#include "daemon/daemon.h"

#include <unistd.h>
#include <filesystem>

#include <array>
#include <csignal>

#include "async/memory.h"
#include "base/error.h"
#include "base/file.h"
#include "base/log.h"
#include "base/process.h"
#include "base/version.h"
#include "daemon/home_claim.h"
#include "net/bearer.h"
#include "protocol/json.h"
#include "runtime/container/container_runtime.h"
#include "runtime/qemu/qemu_runtime.h"

namespace berth {
namespace {

Config load_config(const Home& home) {
  Config config = path_exists(home.config()) ? parse_config(read_file(home.config()), home.config()) : Config();
  try {
    if (const auto address = environment_variable("BERTH_LISTEN")) config.listen = parse_listen_address(*address);
  } catch (const Error& error) {
    fail(Fault::invalid, "BERTH_LISTEN: {}", error.what());
  }
  return config;
}

Fd listen_as_configured(const Config& config) {
  try {
    return listen_tcp(config.listen.value_or(TcpAddress{"127.0.0.1", 8122}));
  } catch (const Error& error) {
    if (config.listen || error.fault() != Fault::conflict) throw Error(Fault::failed, error.what());
  }
  return listen_tcp({"127.0.0.1", 0});
}

Runtimes make_runtimes(Loop& loop, const Home& home, ContainerStore& containers, const Config& config) {
  Runtimes runtimes;
  runtimes["container"] = make_container_runtime(loop, containers, config.oci_runtime);
  runtimes["qemu"] = make_qemu_runtime(loop, home.path + "/vms", containers, config.kernel);
  return runtimes;
}

Problem problem_for(const std::vector<std::string>& path, int status, const std::string& message) {
  if (status == 400) return {.title = "Not valid", .status = 422, .code = "validation.failed", .detail = message};
  if (status != 404) return {.title = "Refused", .status = status, .code = "request.failed", .detail = message};
  const bool is_operation = path.size() > 3 && path[3] == "operations";
  return {.title = "Not found",
          .status = status,
          .code = is_operation ? "operation.not_found" : "instance.not_found",
          .detail = message};
}

Task<> report_as_json(Exchange& exchange, int status, const std::string& message) {
  const HttpFields fields = status == 401 ? HttpFields{{"WWW-Authenticate", "Bearer"}} : HttpFields{};
  if (exchange.head().target.starts_with("/api/v2/")) {
    const Problem problem = problem_for(exchange.path(), status, message);
    return exchange.reply(problem.status, "application/problem+json", to_json(problem) + "\n", fields);
  }
  return exchange.reply(status, json_type, to_json(ErrorReply{message}) + "\n", fields);
}

bool is_probe(const Exchange& exchange) {
  const auto& path = exchange.path();
  return path.size() == 1 && (path.front() == "healthz" || path.front() == "readyz");
}

}  // namespace

Daemon::Daemon(Loop& loop, Home home)
    : loop_(loop),
      home_(std::move(home)),
      stop_signals_(loop, std::array{SIGTERM, SIGINT, SIGHUP}),
      config_(load_config(home_)),
      token_(admin_token(home_)),
      store_(home_.database()),
      secrets_(home_.path + "/secrets"),
      containers_(home_.path + "/containers"),
      images_(loop, containers_,
              {home_.path + "/scratch", config_.debian_mirror, [this] { return sandboxes_.trees_in_use(); },
               [this] { pools_.reconsider(); }, [this] { return runtimes_.at("qemu")->trim(); }}),
      runtimes_(make_runtimes(loop, home_, containers_, config_)),
      transcripts_(loop, home_.path + "/transcripts", events_),
      pools_(loop, images_, *runtimes_.at("qemu"), config_),
      sandboxes_(loop, store_, secrets_, images_, pools_, config_, runtimes_,
                 {std::bind_front(&Daemon::on_change, this), std::bind_front(&Transcripts::follow_all, &transcripts_),
                  std::bind_front(&Transcripts::save_last_screens, &transcripts_),
                  std::bind_front(&Transcripts::hand_down, &transcripts_)}),
      tcp_(loop, listen_as_configured(config_)),
      local_(loop, listen_unix(home_.socket())),
      api_{.loop = loop,
           .home = home_,
           .config = config_,
           .runtimes = runtimes_,
           .sandboxes = sandboxes_,
           .secrets = secrets_,
           .images = images_,
           .pools = pools_,
           .events = events_,
           .transcripts = transcripts_,
           .operations = operations_,
           .info = {.version = std::string(version()),
                    .url = "http://" + TcpAddress::of_listener(tcp_.get()).text(),
                    .socket = home_.socket(),
                    .pid = std::to_string(::getpid()),
                    .max_vms = std::to_string(config_.caps.sandboxes),
                    .max_cpus_total = std::to_string(config_.caps.cpus_total),
                    .max_memory_mb_total = std::to_string(config_.caps.memory_mb_total),
                    .max_cpus_per_vm = std::to_string(config_.caps.cpus_each),
                    .max_memory_mb_per_vm = std::to_string(config_.caps.memory_mb_each)},
           .shut_down = [this] { stop_signals_.close(); }},
      server_(report_as_json) {
  for (const auto& routes :
       {guest_routes(), session_routes(), terminal_routes(), transcript_routes(), create_routes(), sandbox_routes(),
        sandbox_file_routes(), secret_routes(), image_routes(), instance_routes(), system_routes()}) {
    for (const ApiRoute& route : routes) {
      server_.route(route.method, route.pattern, std::bind_front(route.handler, std::cref(api_)));
    }
  }
}

Task<> Daemon::serve_local(Connection& connection) const {
  return server_.serve(connection, [owner = peer_is_owner(connection)](Exchange& exchange) {
    if (!owner) fail(Fault::forbidden, "only the daemon's own user may use this socket");
    refuse_web_pages(exchange.head());
  });
}

Task<> Daemon::serve_tcp(Connection& connection) const {
  return server_.serve(connection, [this](Exchange& exchange) {
    if (exchange.asks_for_upgrade("websocket") && offers_token_as_subprotocol(exchange.head(), token_)) return;
    refuse_web_pages(exchange.head());
    if (!is_probe(exchange)) require_bearer(exchange.head(), token_);
  });
}

void Daemon::on_change(const std::shared_ptr<Sandbox>& sandbox, std::string_view what) {
  const SandboxRecord& record = sandbox->record();
  events_.publish({.type = fmt::format("sandbox.{}", what), .sandbox = record.name, .instance_id = record.id});
  if (const std::string baselines = home_.baselines(record.id); what == "removed" && path_exists(baselines)) {
    loop_.spawn(loop_.offload([baselines] { std::filesystem::remove_all(baselines); }));
  }
  // It may have been paused when this daemon started, or have its parent's sessions.
  if (what == "resumed" || what == "restored" || what == "recovered") loop_.spawn(transcripts_.follow_all(sandbox));
}

Task<> Daemon::prune_transcripts() {
  for (;; co_await sleep_for(std::chrono::minutes(5))) {
    std::set<std::string> ids;
    for (const auto& sandbox : sandboxes_.all()) ids.insert(sandbox->record().id);
    try {
      co_await transcripts_.prune([&](const std::string& id) { return ids.contains(id); });
    } catch (const std::exception& error) {
      log::error("cannot prune the transcripts", {{"error", error.what()}});
    }
  }
}

Task<> Daemon::run(std::function<void()> on_ready) {
  co_await sandboxes_.take_up();
  for (const auto& sandbox : sandboxes_.all()) loop_.spawn(transcripts_.follow_all(sandbox));
  loop_.spawn(prune_transcripts());
  loop_.spawn(pools_.keep_full());
  loop_.spawn(return_free_memory(transcripts_.used()));
  loop_.spawn(accept_connections(loop_, local_, std::bind_front(&Daemon::serve_local, this)));
  loop_.spawn(accept_connections(loop_, tcp_, std::bind_front(&Daemon::serve_tcp, this)));
  on_ready();
  log::info("listening", {{"url", api_.info.url}, {"socket", api_.info.socket}, {"version", api_.info.version}});

  co_await stop_signals_.next();
  // A socket that is gone tells attached clients that we stopped on purpose, so they wait and start no other daemon.
  ::unlink(home_.socket().c_str());
  local_.close();
  tcp_.close();
  co_await finish_changes();
  co_await transcripts_.flush();
  log::info("stopped");
}

Task<> Daemon::finish_changes() {
  const auto sandboxes = sandboxes_.all();
  std::vector<Turns::Turn> turns;
  turns.reserve(sandboxes.size());
  for (const auto& sandbox : sandboxes) turns.push_back(co_await sandbox->hold_still());
  co_await pools_.drain();
  co_await images_.settle(after(std::chrono::seconds(30)));
  for (const auto& [name, runtime] : runtimes_) co_await runtime->settle(after(std::chrono::seconds(30)));
}

}  // namespace berth
