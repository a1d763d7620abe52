// /vms: the life of a sandbox.

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/text.h"
#include "base/units.h"
#include "daemon/api/api.h"
#include "protocol/json.h"

namespace berth {
namespace {

Duration start_patience(const Query& query) {
  const std::string timeout = query.get("timeout");
  return timeout.empty() ? Sandboxes::usual_patience : parse_duration(timeout);
}

SandboxRecord record_for_caller(const Api& api, Exchange& exchange, const CreateRequest& request) {
  constexpr std::array<std::string_view, 5> waits_for_agent{"", "auto", "agent", "1", "true"};
  const std::string wait = exchange.query().get("wait");
  if (std::ranges::find(waits_for_agent, wait) == waits_for_agent.end()) {
    fail(Fault::invalid, "wait={} is not supported; use agent", printable(wait));
  }

  SandboxRecord record = record_for(request, api.config);
  if (request.ends_with_caller) {
    const auto peer = peer_credentials(exchange.connection());
    if (!peer) fail(Fault::invalid, "ends_with_caller works only on the Unix socket");
    // A caller in a pid namespace that we cannot see into is treated like a remote one.
    if (peer->pid != 0) record.owner = identify_process(peer->pid).value_or(ProcessIdentity{});
  }
  return record;
}

Task<> create(const Api& api, Exchange& exchange) {
  const Duration patience = start_patience(exchange.query());
  const CreateRequest request = parse_create_request(co_await exchange.read_body(mib));
  if (!request.from.empty()) {
    const auto children =
        co_await api.sandboxes.fork(api.sandboxes.get(request.from), {request.name}, Sandbox::Start::now);
    co_return co_await exchange.reply_json(to_json(children.front()->instance()), 201);
  }
  SandboxRecord record = record_for_caller(api, exchange, request);
  std::shared_ptr<Sandbox> sandbox;
  co_await with_progress(exchange, [&](ReportProgress report) -> Task<CreateEvent> {
    sandbox = co_await api.sandboxes.create(std::move(record), patience, std::move(report));
    co_return CreateEvent{.name = sandbox->record().name, .instance = sandbox->instance()};
  });
  if (!exchange.answered()) co_await exchange.reply_json(to_json(sandbox->instance()), 201);
  // Nobody would know that it is there.
  if (sandbox && !exchange.delivered()) co_await sandbox->remove(Sandbox::Removal::regardless);
}

Task<> list(const Api& api, Exchange& exchange) {
  std::vector<Instance> instances;
  for (const auto& sandbox : api.sandboxes.all()) instances.push_back(sandbox->instance());
  return exchange.reply_json(to_json(instances));
}

Task<> get(const Api& api, Exchange& exchange) {
  return exchange.reply_json(to_json(api.sandbox_of(exchange)->instance()));
}

Task<> start(const Api& api, Exchange& exchange) {
  const auto sandbox = api.sandbox_of(exchange);
  co_await sandbox->start(after(start_patience(exchange.query())));
  co_await exchange.reply_json(to_json(sandbox->instance()));
}

Task<> act(const Api& api, Exchange& exchange, std::function<Task<>(Sandbox&)> action, std::string done) {
  const auto sandbox = api.sandbox_of(exchange);
  co_await action(*sandbox);
  co_await exchange.reply_json(to_json(ActionReply{std::move(done), sandbox->record().name}));
}

Task<> stop(const Api& api, Exchange& exchange) {
  return act(api, exchange, [](Sandbox& sandbox) { return sandbox.stop(); }, "shutdown");
}

Task<> pause(const Api& api, Exchange& exchange) {
  return act(api, exchange, [](Sandbox& sandbox) { return sandbox.set_paused(true); }, "paused");
}

Task<> resume(const Api& api, Exchange& exchange) {
  return act(api, exchange, [](Sandbox& sandbox) { return sandbox.set_paused(false); }, "resumed");
}

Task<> suspend(const Api& api, Exchange& exchange) {
  return act(api, exchange, [](Sandbox& sandbox) { return sandbox.suspend(); }, "suspended");
}

Task<> restore(const Api& api, Exchange& exchange) {
  const auto sandbox = api.sandbox_of(exchange);
  if (sandbox->status() != SandboxStatus::suspended)
    fail(Fault::conflict, "sandbox {} is not suspended", sandbox->record().name);
  return start(api, exchange);
}

Task<> keep(const Api& api, Exchange& exchange) {
  return act(api, exchange, [](Sandbox& sandbox) { return sandbox.keep(); }, "kept");
}

Task<> remove(const Api& api, Exchange& exchange) {
  const auto removal = exchange.query().is_true("if_idle") ? Sandbox::Removal::if_idle : Sandbox::Removal::regardless;
  const auto remove_and_purge = [&api, removal, purge = exchange.query().is_true("purge")](Sandbox& sandbox) -> Task<> {
    co_await sandbox.remove(removal);
    if (purge) co_await api.transcripts.remove_all_of(sandbox.record().id);
  };
  return act(api, exchange, remove_and_purge, "deleted");
}

Task<> console(const Api& api, Exchange& exchange) {
  const auto sandbox = api.sandbox_of(exchange);
  const std::string text = co_await api.loop.offload([&] { return sandbox->console(); });
  co_await exchange.reply_json(to_json(LogReply{to_valid_utf8(text)}));
}

}  // namespace

Task<CreateEvent> with_progress(Exchange& exchange, std::function<Task<CreateEvent>(ReportProgress)> work) {
  const bool streams =
      exchange.query().is_true("stream") || exchange.head().field("accept").find(ndjson_type) != std::string::npos;
  const auto report = [&](std::string line) -> Task<> {
    if (!streams) co_return;
    const bool is_start = line == Sandboxes::starting;
    co_await exchange.stream_line(
        to_json(CreateEvent{.phase = is_start ? "wait_agent" : "image", .message = std::move(line)}));
  };
  if (!streams) co_return co_await work(report);
  CreateEvent last;
  try {
    last = co_await work(report);
    last.phase = "ready";
  } catch (const std::exception& error) {
    const std::string message = to_valid_utf8(error.what());
    last = {.phase = "error", .message = message, .error = message, .status = http_status(fault_of(error))};
  }
  co_await exchange.stream_line(to_json(last));
  co_await exchange.end_stream();
  co_return last;
}

std::vector<ApiRoute> sandbox_routes() {
  return {{"GET", "/vms", list},
          {"POST", "/vms", create},
          {"GET", "/vms/*", get},
          {"DELETE", "/vms/*", remove},
          {"POST", "/vms/*/start", start},
          {"POST", "/vms/*/shutdown", stop},
          {"POST", "/vms/*/pause", pause},
          {"POST", "/vms/*/resume", resume},
          {"POST", "/vms/*/keep", keep},
          {"POST", "/vms/*/suspend", suspend},
          {"POST", "/vms/*/restore", restore},
          {"GET", "/vms/*/logs", console}};
}

}  // namespace berth
