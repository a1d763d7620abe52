// /vms: the life of a sandbox, once it is made.

#include "base/error.h"
#include "base/text.h"
#include "base/units.h"
#include "daemon/api/api.h"
#include "protocol/json.h"

namespace berth {
namespace {

Task<> list(const Api& api, Exchange& exchange) {
  std::vector<Instance> instances;
  for (const auto& sandbox : api.visible_sandboxes()) instances.push_back(sandbox->instance());
  return exchange.reply_json(to_json(instances));
}

Task<> get(const Api& api, Exchange& exchange) {
  return exchange.reply_json(to_json(api.sandbox_of(exchange)->instance()));
}

Task<> start(const Api& api, Exchange& exchange) {
  const auto sandbox = api.sandbox_of(exchange);
  if (exchange.query().is_true("boot")) co_await sandbox->forget_memory();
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

// Of every sandbox that had that name or id.
Task<> purge_what_is_left(const Api& api, Exchange& exchange) {
  const std::string& name = exchange.path().at(1);
  const auto is_left = [&](const TranscriptRecord& record) {
    return (record.sandbox_name == name || record.sandbox_id == name) && api.token.sees(record.sandbox_id) &&
           !api.sandboxes.find(record.sandbox_id);
  };
  if (co_await api.transcripts.remove_all(is_left) == 0) std::ignore = api.sandbox_of(exchange);
  co_await exchange.reply_json(to_json(ActionReply{"deleted", name}));
}

Task<> remove(const Api& api, Exchange& exchange) {
  const bool purge = exchange.query().is_true("purge");
  if (purge && !api.sandboxes.find(exchange.path().at(1))) return purge_what_is_left(api, exchange);
  const auto removal = exchange.query().is_true("if_idle") ? Sandbox::Removal::if_idle : Sandbox::Removal::regardless;
  const auto remove_and_purge = [&api, removal, purge](Sandbox& sandbox) -> Task<> {
    co_await sandbox.remove(removal);
    if (purge)
      co_await api.transcripts.remove_all([&](auto& record) { return record.sandbox_id == sandbox.record().id; });
  };
  return act(api, exchange, remove_and_purge, "deleted");
}

Task<> add_forward(const Api& api, Exchange& exchange) {
  const auto wanted = from_json<Forward>(co_await exchange.read_body(mib));
  const auto sandbox = api.sandbox_of(exchange);
  const Forward added = co_await sandbox->add_forward(wanted);
  api.visit.detail = fmt::format("{}:{}", added.host_port, added.guest_port);
  co_await exchange.reply_json(to_json(added), 201);
}

Task<> remove_forward(const Api& api, Exchange& exchange) {
  const auto port = parse_number<std::uint16_t>(exchange.path().at(3));
  if (!port) fail(Fault::invalid, "a forward is named by its port on the host");
  const auto sandbox = api.sandbox_of(exchange);
  co_await sandbox->remove_forward(*port);
  co_await exchange.reply_json(
      fmt::format(R"({{"message":"forward removed","name":"{}","host_port":{}}})", sandbox->record().name, *port));
}

Task<> console(const Api& api, Exchange& exchange) {
  const auto sandbox = api.sandbox_of(exchange);
  const std::string text = co_await api.loop.offload([&] { return sandbox->console(); });
  co_await exchange.reply_json(to_json(LogReply{to_valid_utf8(text)}));
}

}  // namespace

std::vector<ApiRoute> sandbox_routes() {
  return {{"GET", "/vms", list},
          {"GET", "/vms/*", get},
          {"DELETE", "/vms/*", remove},
          {"POST", "/vms/*/start", start},
          {"POST", "/vms/*/shutdown", stop},
          {"POST", "/vms/*/pause", pause},
          {"POST", "/vms/*/resume", resume},
          {"POST", "/vms/*/keep", keep},
          {"POST", "/vms/*/suspend", suspend},
          {"POST", "/vms/*/restore", restore},
          {"POST", "/vms/*/forwards", add_forward},
          {"DELETE", "/vms/*/forwards/*", remove_forward},
          {"GET", "/vms/*/logs", console}};
}

}  // namespace berth
