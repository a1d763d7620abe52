// The routes about the daemon itself.

#include <algorithm>

#include "base/file.h"
#include "base/text.h"
#include "base/units.h"
#include "daemon/api/api.h"
#include "protocol/json.h"

namespace berth {
namespace {

Task<> alive(const Api&, Exchange& exchange) { return exchange.reply_json(to_json(ProbeReply{.status = "alive"})); }

Task<> ready(const Api& api, Exchange& exchange) {
  const size_t agents = api.sandboxes.count(SandboxStatus::running);
  if (agents > 0) return exchange.reply_json(to_json(ProbeReply{.status = "ready", .agent_count = agents}));
  return exchange.reply_json(to_json(ProbeReply{.status = "not_ready", .reason = "no_agents_connected"}), 503);
}

Task<> info(const Api& api, Exchange& exchange) {
  DaemonInfo shown = api.info;
  if (!api.token.has_all_rights()) shown.socket = shown.pid = "";
  return exchange.reply_json(to_json(shown));
}

Task<> metrics(const Api& api, Exchange& exchange) {
  std::string text;
  const auto add = [&](std::string_view name, std::string_view help, std::uint64_t value) {
    text += fmt::format("# HELP berth_{0} {1}\n# TYPE berth_{0} {2}\nberth_{0} {3}\n", name, help,
                        name.ends_with("_total") ? "counter" : "gauge", value);
  };
  const auto count = [visible = api.visible_sandboxes()](SandboxStatus status) {
    return std::ranges::count(visible, status, &Sandbox::status);
  };
  const Sandboxes::Counts counts = api.token.is_scoped() ? Sandboxes::Counts{} : api.sandboxes.counts();
  add("vms_created_total", "Sandboxes created.", counts.created);
  add("vms_deleted_total", "Sandboxes removed.", counts.removed);
  add("create_errors_total", "Sandboxes that could not be created.", counts.create_errors);
  add("vms_running", "Sandboxes that are running.", count(SandboxStatus::running));
  add("vms_paused", "Sandboxes that are paused.", count(SandboxStatus::paused));
  add("vms_stopped", "Sandboxes that are stopped.", count(SandboxStatus::stopped));
  return exchange.reply(200, "text/plain; version=0.0.4; charset=utf-8", std::move(text));
}

Task<> own_log(const Api& api, Exchange& exchange) {
  const std::string text = co_await api.loop.offload([&] { return read_file_tail(api.home.log(), mib); });
  co_await exchange.reply_json(to_json(LogReply{to_valid_utf8(text)}));
}

Task<> doctor(const Api& api, Exchange& exchange) {
  std::vector<Finding> findings;
  for (const auto& [name, runtime] : api.runtimes) {
    std::ranges::move(co_await runtime->diagnose(), std::back_inserter(findings));
  }
  co_await exchange.reply_json(to_json(findings));
}

Task<> shut_down(const Api& api, Exchange& exchange) {
  if (exchange.query().is_true("all")) co_await api.sandboxes.stop_all();
  const size_t left = api.sandboxes.count(SandboxStatus::running) + api.sandboxes.count(SandboxStatus::paused);
  co_await exchange.reply_json(to_json(ShutdownReply{left}));
  api.visit.record();
  api.stop_signals.close();
}

}  // namespace

std::vector<ApiRoute> system_routes() {
  return {{"GET", "/healthz", alive},      {"GET", "/readyz", ready}, {"GET", "/info", info},
          {"GET", "/metrics", metrics},    {"GET", "/logs", own_log}, {"GET", "/doctor", doctor},
          {"POST", "/shutdown", shut_down}};
}

}  // namespace berth
