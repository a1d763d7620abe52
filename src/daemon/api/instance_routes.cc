// Sandboxes as orchestrators know them: /api/v2's instances and operations, and /api/v1's agents.

#include <algorithm>

#include "base/ids.h"
#include "base/text.h"
#include "base/units.h"
#include "daemon/api/api.h"

namespace berth {
namespace {

constexpr size_t most_operations = 1000;

Task<> list_instances(const Api& api, Exchange& exchange) {
  const auto selects = [&](const char* name, std::string_view value) {
    const std::string wanted = exchange.query().get(name);
    return wanted.empty() || wanted == value;
  };
  InstanceList list;
  for (const auto& sandbox : api.visible_sandboxes()) {
    const InstanceView view = view_of(sandbox->instance());
    if (selects("state", name_of(view.state)) && selects("runtime", view.runtime)) list.items.push_back(view);
  }
  return exchange.reply_json(to_json(list));
}

Task<> show_instance(const Api& api, Exchange& exchange) {
  return exchange.reply_json(to_json(view_of(api.sandbox(exchange.path().at(4))->instance())));
}

Task<> carry_out(const Sandboxes& sandboxes, std::shared_ptr<OperationView> operation, Task<> work) {
  try {
    co_await std::move(work);
    operation->state = "succeeded";
    if (operation->kind != "instance.destroy")
      operation->result = view_of(sandboxes.get(operation->instance_id)->instance());
  } catch (const std::exception& error) {
    if (operation->state == "running") operation->error = to_valid_utf8(error.what());
    if (operation->error) operation->state = "failed";
  }
  operation->completed_at = rfc3339_millis(unix_ms());
}

Task<> begin_operation(const Api& api, Exchange& exchange, std::string_view kind, std::string instance_id,
                       Task<> work) {
  const auto operation = std::make_shared<OperationView>(OperationView{.id = make_uuid_v7(),
                                                                       .kind = fmt::format("instance.{}", kind),
                                                                       .instance_id = std::move(instance_id),
                                                                       .created_at = rfc3339_millis(unix_ms())});
  if (api.operations.size() == most_operations) api.operations.pop_front();
  api.operations.push_back(operation);
  api.loop.spawn(carry_out(api.sandboxes, operation, std::move(work)));
  return exchange.reply(202, json_type, to_json(*operation) + "\n",
                        {{"Location", "/api/v2/admin/operations/" + operation->id}});
}

Task<> provision(Sandboxes& sandboxes, SandboxRecord record) {
  co_await sandboxes.create(std::move(record), {.id_is_known = true});
}

Task<> create_instance(const Api& api, Exchange& exchange) {
  const SandboxRecord record = api.record_to_create(parse_new_instance(co_await exchange.read_body(mib)));
  api.sandboxes.require_place_for(record);
  co_await begin_operation(api, exchange, "provision", record.id, provision(api.sandboxes, record));
}

Task<> apply_action(std::shared_ptr<Sandbox> sandbox, std::string action) {
  if (action == "destroy") co_await sandbox->remove(Sandbox::Removal::regardless);
  if (action == "stop" || action == "restart") co_await sandbox->stop();
  if (action == "start" || action == "restart") co_await sandbox->start(after(Sandboxes::usual_patience));
}

Task<> change_instance(const Api& api, Exchange& exchange) {
  const auto sandbox = api.sandbox(exchange.path().at(4));
  const std::string& action = exchange.path().at(5);
  if (action == "restart" && !sandbox->record().persistent)
    fail(Fault::conflict, "this sandbox is removed when it stops");
  return begin_operation(api, exchange, action, sandbox->record().id, apply_action(sandbox, action));
}

Task<> show_operation(const Api& api, Exchange& exchange) {
  const auto found = std::ranges::find(api.operations, exchange.path().at(4), &OperationView::id);
  if (found == api.operations.end() || !api.token.sees((*found)->instance_id))
    fail(Fault::not_found, "there is no such operation since the daemon started");
  return exchange.reply_json(to_json(**found));
}

// An agent sends no heartbeats: the daemon watches its process, so one that is ready lives as of now.
AgentView agent_of(const Sandbox& sandbox) {
  const SandboxRecord& record = sandbox.record();
  AgentView agent{record.name, record.id, record.name, "Disconnected", record.started_at, record.started_at};
  if (sandbox.status() == SandboxStatus::creating) agent.status = "Starting";
  if (sandbox.status() == SandboxStatus::paused) agent.status = "Stale";
  if (sandbox.status() == SandboxStatus::running) {
    agent.status = "Ready";
    agent.last_heartbeat = unix_ms();
  }
  return agent;
}

Task<> list_agents(const Api& api, Exchange& exchange) {
  AgentList list;
  for (const auto& sandbox : api.visible_sandboxes()) list.agents.push_back(agent_of(*sandbox));
  return exchange.reply_json(to_json(list));
}

Task<> show_agent(const Api& api, Exchange& exchange) {
  return exchange.reply_json(to_json(agent_of(*api.sandbox(exchange.path().at(3)))));
}

}  // namespace

std::vector<ApiRoute> instance_routes() {
  return {{"GET", "/api/v1/agents", list_agents},
          {"GET", "/api/v1/agents/*", show_agent},
          {"GET", "/api/v2/admin/instances", list_instances},
          {"POST", "/api/v2/admin/instances", create_instance},
          {"GET", "/api/v2/admin/instances/*", show_instance},
          {"POST", "/api/v2/admin/instances/*/start", change_instance},
          {"POST", "/api/v2/admin/instances/*/stop", change_instance},
          {"POST", "/api/v2/admin/instances/*/restart", change_instance},
          {"POST", "/api/v2/admin/instances/*/destroy", change_instance},
          {"GET", "/api/v2/admin/operations/*", show_operation}};
}

}  // namespace berth
