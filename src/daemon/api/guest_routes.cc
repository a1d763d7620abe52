// The agent's routes, as the daemon serves them. Each reply is parsed and written anew, since the guest is not trusted.

#include "attach/agent_client.h"
#include "attach/views.h"
#include "base/text.h"
#include "daemon/api/api.h"
#include "protocol/json.h"

namespace berth {
namespace {

Task<> exec(const Api& api, Exchange& exchange) {
  const auto sandbox = api.sandbox_of(exchange);
  api.visit.detail = program_of(exchange.query().get("cmd"));
  // As it starts, since it may outlast the daemon.
  return serve_exec(exchange, [&api, dial = dialer_for(sandbox)](std::string key, std::string opening) {
    auto dialling = dial(std::move(key), std::move(opening));
    api.visit.record();
    return dialling;
  });
}

Task<> shell(const Api& api, Exchange& exchange) {
  auto sandbox = api.sandbox_of(exchange);
  static_cast<void>(sandbox->running_machine());  // So that a refusal is an HTTP status, before the upgrade.
  api.visit.record();
  return serve_shell(api.loop, exchange, recording_dialer_for(api, std::move(sandbox)));
}

Task<> health(const Api& api, Exchange& exchange) {
  const auto machine = api.sandbox_of(exchange)->running_machine();
  const auto health = from_json<Health>(to_valid_utf8(co_await ask_agent(machine->link(), {.target = "/health"})));
  co_await exchange.reply_json(to_json(health));
}

Task<> stats(const Api& api, Exchange& exchange) {
  const auto machine = api.sandbox_of(exchange)->running_machine();
  auto stats = from_json<Stats>(co_await ask_agent(machine->link(), {.target = "/stats"}));
  machine->refine(stats);
  co_await exchange.reply_json(to_json(stats));
}

}  // namespace

std::vector<ApiRoute> guest_routes() {
  return {{"POST", "/vms/*/exec", exec},
          {"GET", "/vms/*/shell", shell},
          {"GET", "/vms/*/agent/health", health},
          {"GET", "/vms/*/stats", stats}};
}

}  // namespace berth
