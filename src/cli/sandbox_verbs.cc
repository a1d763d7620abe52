// The verbs that make, show and change sandboxes.

#include "base/text.h"
#include "base/units.h"
#include "cli/flags.h"
#include "cli/output.h"
#include "cli/verb.h"

namespace berth {
namespace {

std::string labels_of(const Instance& instance) {
  std::vector<std::string> pairs;
  for (const auto& [name, value] : instance.tags.value_or(Labels{})) pairs.push_back(fmt::format("{}={}", name, value));
  return join(pairs, ",");
}

std::string age_of(const Instance& instance) {
  return format_age(parse_rfc3339(instance.created_at).value_or(unix_ms()));
}

// Declares [NAME] and --json, parses, and gives the name.
Task<std::string> parse_sandbox(Invocation& call) {
  call.takes_sandbox();
  call.takes_json();
  call.arguments.parse();
  return call.sandbox();
}

template <class Message>
int show(const Invocation& call, const Message& message, const Table& table) {
  call.json() ? print_json(message) : print_table(table);
  return 0;
}

Task<int> create(Invocation& call) {
  SandboxFlags flags(call.arguments);
  EnvironmentFlags environment(call.arguments);
  call.takes_json();
  call.arguments.parse();
  CreateRequest request = flags.request();
  request.env = environment.environment();
  request.secrets = environment.secrets();
  const Instance instance = co_await call.client().create(std::move(request), tell_progress, flags.wait());
  for (const Forward& forward : instance.forwards.value_or(std::vector<Forward>()))
    tell_on_terminal(fmt::format("127.0.0.1:{} leads to its port {}", forward.host_port, forward.guest_port));
  co_return show(call, instance, {{instance.name}});
}

Task<int> list(Invocation& call) {
  bool quiet = false;
  LabelFlags labels(call.arguments, "Only those with this label");
  call.arguments.flag("-q,--quiet", quiet, "Print only their names");
  call.takes_json();
  call.arguments.parse();
  const auto instances = labels.select(co_await call.client().list());
  Table table{{"NAME", "STATUS", "IMAGE", "CPUS", "MEMORY", "AGE", "LABELS"}};
  for (const Instance& instance : instances) {
    table.push_back({instance.name, std::string(name_of(instance.status)), instance.image,
                     std::to_string(instance.cpus), format_size(instance.memory_mb * mib), age_of(instance),
                     labels_of(instance)});
  }
  if (quiet) {
    table.erase(table.begin());
    for (auto& row : table) row.resize(1);
  }
  co_return show(call, instances, table);
}

Task<int> status(Invocation& call) {
  const std::string sandbox = co_await parse_sandbox(call);
  const Instance instance = co_await call.client().get(sandbox);
  Table table{{"name", instance.name},
              {"id", instance.id},
              {"status", std::string(name_of(instance.status))},
              {"image", instance.image},
              {"runtime", instance.runtime},
              {"cpus", std::to_string(instance.cpus)},
              {"memory", format_size(instance.memory_mb * mib)},
              {"processes", fmt::format("up to {}", instance.max_processes)},
              {"when stopped", instance.persistent ? "kept" : "removed"},
              {"created", fmt::format("{} ({} ago)", instance.created_at, age_of(instance))}};
  table.push_back(
      {"network", instance.allow && instance.network == "none" ? "only what is allowed" : instance.network});
  if (instance.allow) table.push_back({"allowed", join(*instance.allow, " ")});
  for (const Forward& forward : instance.forwards.value_or(std::vector<Forward>()))
    table.push_back({"forward", fmt::format("127.0.0.1:{} to {}", forward.host_port, forward.guest_port)});
  for (const Mount& mount : instance.mounts.value_or(std::vector<Mount>()))
    table.push_back(
        {"mount", fmt::format("{} at {}{}", mount.host, mount.guest, mount.read_only ? ", read-only" : "")});
  if (instance.expires_at) table.push_back({"stops at", *instance.expires_at});
  if (instance.tags) table.push_back({"labels", labels_of(instance)});
  if (instance.error) table.push_back({"error", *instance.error});
  co_return show(call, instance, table);
}

Task<int> stats(Invocation& call) {
  const std::string sandbox = co_await parse_sandbox(call);
  const Stats stats = co_await call.client().stats(sandbox);
  Table table{{"uptime", format_duration(std::chrono::seconds(static_cast<std::int32_t>(stats.uptime_sec)))},
              {"memory", fmt::format("{} of {}", format_size(stats.mem_total_bytes - stats.mem_available_bytes),
                                     format_size(stats.mem_total_bytes))},
              {"load", fmt::format("{:.2f}", stats.load1)}};
  if (stats.cpus) table.push_back({"cpus", std::to_string(*stats.cpus)});
  if (stats.processes) table.push_back({"processes", std::to_string(*stats.processes)});
  if (stats.disk_free_bytes) table.push_back({"disk free", format_size(*stats.disk_free_bytes)});
  co_return show(call, stats, table);
}

Task<int> health(Invocation& call) {
  const std::string sandbox = co_await parse_sandbox(call);
  const Health health = co_await call.client().health(sandbox);
  Table table{{"hostname", health.hostname},
              {"version", health.agent_version},
              {"uptime", format_duration(std::chrono::seconds(static_cast<std::int32_t>(health.agent_uptime_sec)))}};
  if (health.readiness) table.push_back({"readiness", health.readiness->state.value_or("")});
  co_return show(call, health, table);
}

Task<int> list_agents(Invocation& call) {
  call.takes_json();
  call.arguments.parse();
  const AgentList list = co_await call.client().agents();
  Table table{{"AGENT", "STATUS", "INSTANCE"}};
  for (const AgentView& agent : list.agents) table.push_back({agent.id, agent.status, agent.instance_id});
  co_return show(call, list, table);
}

Task<int> get_instance(Invocation& call) {
  const std::string sandbox = co_await parse_sandbox(call);
  const InstanceView view = co_await call.client().instance(sandbox);
  co_return show(call, view,
                 {{"name", view.name},
                  {"id", view.id},
                  {"runtime", view.runtime},
                  {"state", std::string(name_of(view.state))},
                  {"agent", view.operation_status}});
}

Task<int> logs(Invocation& call) {
  bool of_daemon = false;
  call.takes_sandbox();
  call.arguments.flag("--daemon", of_daemon, "The daemon's log instead");
  call.takes_json();
  call.arguments.parse();
  if (of_daemon && call.names_sandbox()) throw UsageError("give a sandbox or --daemon, but not both");
  LogReply reply;
  if (of_daemon) {
    reply = co_await call.client().daemon_log();
  } else {
    reply = co_await call.client().console(co_await call.sandbox());
  }
  call.json() ? print_json(reply) : print(printable(reply.log, "\n\t"));
  co_return 0;
}

template <auto action>
Task<int> change(Invocation& call) {
  const std::string sandbox = co_await parse_sandbox(call);
  co_return show(call, co_await (call.client().*action)(sandbox), {});
}

int show_started(const Invocation& call, const Instance& instance) {
  if (instance.error) tell(*instance.error);
  return show(call, instance, {});
}

Task<int> start(Invocation& call) {
  bool boots = false;
  call.arguments.flag("--boot", boots, "If it is a suspended VM, give up its memory and boot its disk");
  const std::string sandbox = co_await parse_sandbox(call);
  co_return show_started(call, co_await (boots ? call.client().boot(sandbox) : call.client().start(sandbox)));
}

Task<int> restore(Invocation& call) {
  const std::string sandbox = co_await parse_sandbox(call);
  co_return show_started(call, co_await call.client().restore(sandbox));
}

Task<int> remove(Invocation& call) {
  std::vector<std::string> sandboxes;
  bool force = false;
  bool purge = false;
  call.arguments.flag("--purge", purge,
                      "Also its transcripts, which otherwise stay for 7 days. It may be gone already");
  call.arguments.option("NAME", "", sandboxes, "The sandboxes");
  LabelFlags labels(call.arguments, "All that have this label");
  call.arguments.flag("-f,--force", force, "Even if a terminal or a detached command runs there");
  call.arguments.parse();
  if (sandboxes.empty() != labels.given())
    throw UsageError("name the sandboxes to remove, or give --label, but not both");
  if (labels.given()) {
    for (const Instance& instance : labels.select(co_await call.client().list())) sandboxes.push_back(instance.id);
  }

  int status = 0;
  for (const std::string& sandbox : sandboxes) {
    try {
      co_await call.client().remove(sandbox, force ? Client::Removal::regardless : Client::Removal::if_idle,
                                    purge ? Client::Keep::nothing : Client::Keep::transcripts);
    } catch (const Error& error) {
      if (labels.given() && error.fault() == Fault::not_found) continue;
      tell(error.what());
      if (status == 0) status = exit_status(error);
    }
  }
  co_return status;
}

}  // namespace

std::vector<Verb> sandbox_verbs() {
  return {
      {"new", "Make a sandbox, and print its name", "berth new -n web -m 2G --label team=core", create},
      {"ls", "List the sandboxes", "berth ls --label team=core", list},
      {"status", "Show one sandbox", "berth status web", status},
      {"stats", "Show what a sandbox uses", "berth stats web --json", stats},
      {"logs", "Print the end of a sandbox's console, or of the daemon's log", "berth logs --daemon", logs},
      {"stop", "End a sandbox's processes, and keep its files", "berth stop web", change<&Client::stop>},
      {"start", "Start a stopped sandbox", "berth start web", start},
      {"pause", "Freeze a sandbox's processes", "berth pause web", change<&Client::pause>},
      {"resume", "Let a paused sandbox run on", "berth resume web", change<&Client::resume>},
      {"suspend", "Save a VM's memory to disk, and end it", "berth suspend web", change<&Client::suspend>},
      {"restore", "Let a suspended VM run on", "berth restore web", restore},
      {"rm", "Remove sandboxes and their files", "berth rm web db", remove},
      {"vm get", "Show a sandbox as an orchestrator's instance", "berth vm get web --json", get_instance},
      {"agent list", "List the sandboxes' agents", "berth agent list --json", list_agents},
      {"agent health", "Ask a sandbox's agent how it is", "berth agent health web", health},
  };
}

}  // namespace berth
