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
#include "daemon/api/route_table.h"
#include "daemon/home_claim.h"
#include "daemon/loaded_openssl.h"
#include "protocol/json.h"
#include "runtime/container/container_runtime.h"
#include "runtime/qemu/qemu_runtime.h"

namespace berth {
namespace {

Config load_config(const Home& home) {
  Config config = path_exists(home.config()) ? parse_config(read_file(home.config()), home.config()) : Config();
  try {
    if (const auto address = environment_variable("BERTH_LISTEN")) config.listen = TcpAddress::parse(*address);
  } catch (const Error& error) {
    fail(Fault::invalid, "BERTH_LISTEN: {}", error.what());
  }
  require_safe_listener(config);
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

std::optional<Tls> tls_for(const Config& config, const Home& home) {
  if (config.tls_key.empty()) return std::nullopt;
  const std::filesystem::path folder(home.path);
  return Tls::for_server(loaded_openssl(), folder / config.tls_certificate, folder / config.tls_key);
}

}  // namespace

Daemon::Daemon(Loop& loop, Home home)
    : loop_(loop),
      home_(std::move(home)),
      stop_signals_(loop, std::array{SIGTERM, SIGINT, SIGHUP}),
      config_(load_config(home_)),
      admin_token_(admin_token(home_)),
      tls_(tls_for(config_, home_)),
      store_(home_.database()),
      tokens_(loop, store_),
      activity_(home_.path + "/activity"),
      gate_(config_, tls_, admin_token_, tokens_, activity_),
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
      info_{.version = std::string(version()),
            .url = (tls_ ? "https://" : "http://") + TcpAddress::of_listener(tcp_.get()).text(),
            .socket = home_.socket(),
            .pid = std::to_string(::getpid()),
            .max_vms = std::to_string(config_.caps.sandboxes),
            .max_cpus_total = std::to_string(config_.caps.cpus_total),
            .max_memory_mb_total = std::to_string(config_.caps.memory_mb_total),
            .max_cpus_per_vm = std::to_string(config_.caps.cpus_each),
            .max_memory_mb_per_vm = std::to_string(config_.caps.memory_mb_each)},
      services_{.loop = loop,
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
                .tokens = tokens_,
                .activity = activity_,
                .info = info_,
                .stop_signals = stop_signals_},
      server_(report_as_json) {
  add_routes(server_, services_);
}

Task<> Daemon::serve_local(Connection& connection) const {
  return server_.serve(connection, std::bind_front(&Gate::admit_local, &gate_));
}

Task<> Daemon::serve_tcp(Connection& connection) const {
  std::string address;
  try {
    address = TcpAddress::of_peer(connection.stream().socket()->get()).host;
  } catch (const std::system_error&) {
    co_return;  // It has gone already.
  }
  if (tls_ && !co_await tls_->accept(connection)) co_return;
  co_await server_.serve(connection, std::bind_front(&Gate::admit_from, &gate_, address));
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
  loop_.spawn(tokens_.end_each_in_time());
  loop_.spawn(pools_.keep_full());
  loop_.spawn(return_free_memory(transcripts_.used()));
  loop_.spawn(accept_connections(loop_, local_, std::bind_front(&Daemon::serve_local, this)));
  loop_.spawn(accept_connections(loop_, tcp_, std::bind_front(&Daemon::serve_tcp, this)));
  on_ready();
  log::info("listening", {{"url", info_.url}, {"socket", info_.socket}, {"version", info_.version}});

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
