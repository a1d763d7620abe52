// The verbs about the daemon and the installation.

#include <unistd.h>

#include <algorithm>
#include <array>

#include "base/process.h"
#include "base/version.h"
#include "cli/output.h"
#include "cli/verb.h"
#include "session/key.h"

namespace berth {
namespace {

Task<int> up(Invocation& call) {
  bool foreground = false;
  call.arguments.flag("--fg", foreground, "Become the daemon, and log to stderr");
  call.arguments.parse();
  const Endpoint& endpoint = call.client().endpoint();
  if (foreground) {
    if (!endpoint.home()) throw UsageError("--fg starts a local daemon, but BERTH_API is set");
    const std::array argv{endpoint.daemon_program()};
    check(::execvp(argv.front().c_str(), c_strings(argv).data()), "cannot run {}", argv.front());
  }
  const DaemonInfo info = co_await call.client().info();
  tell(fmt::format("the daemon is running, at {}", info.url));
  co_return 0;
}

Task<int> down(Invocation& call) {
  bool all = false;
  call.arguments.flag("--all", all, "Stop the sandboxes too");
  call.arguments.parse();
  const auto reply =
      co_await call.client().shut_down(all ? Client::Shutdown::with_sandboxes : Client::Shutdown::daemon_only);
  if (!reply) {
    tell("the daemon is not running");
  } else {
    const size_t left = reply->sandboxes_running;
    tell(fmt::format("the daemon has stopped; {} {} on", left, left == 1 ? "sandbox runs" : "sandboxes run"));
  }
  co_return 0;
}

Task<int> info(Invocation& call) {
  call.takes_json();
  call.arguments.parse();
  const DaemonInfo info = co_await call.client().info();
  call.json() ? print_json(info)
              : print_table({{"version", info.version}, {"url", info.url}, {"socket", info.socket}, {"pid", info.pid}});
  co_return 0;
}

Task<Finding> try_sandbox(Client& client) {
  const Time started = Clock::now();
  const Instance instance = co_await client.create(
      {.persistent = false, .ttl = "1m", .ends_with_caller = client.endpoint().home().has_value()});
  const Outcome outcome = (co_await client.run(instance.id, {.argv = {"true"}})).outcome;
  co_await client.remove(instance.id, Client::Removal::regardless);
  if (exit_status(outcome) != 0) fail(Fault::failed, "`true` gave {} in it. {}", exit_status(outcome), outcome.error);
  co_return Finding{"sandbox", Verdict::ok,
                    fmt::format("made, used and removed in {}", format_duration(since(started)))};
}

Task<int> doctor(Invocation& call) {
  call.takes_json();
  call.arguments.parse();

  std::vector<Finding> findings;
  const auto failed = [&] { return std::ranges::count(findings, Verdict::failed, &Finding::verdict) > 0; };
  try {
    const DaemonInfo info = co_await call.client().info();
    findings.push_back(info.version == version()
                           ? Finding{"daemon", Verdict::ok, fmt::format("{} at {}", info.version, info.url)}
                           : Finding{"daemon", Verdict::warning,
                                     fmt::format("it is {} and this is {}; run: berth down", info.version, version())});
    std::ranges::move(co_await call.client().diagnose(), std::back_inserter(findings));
    if (!failed()) findings.push_back(co_await try_sandbox(call.client()));
  } catch (const std::exception& error) {
    if (fault_of(error) == Fault::forbidden && !call.client().endpoint().home()) throw;
    findings.push_back({findings.empty() ? "daemon" : "sandbox", Verdict::failed, error.what()});
  }

  Table table;
  for (const Finding& finding : findings) {
    table.push_back({std::string(name_of(finding.verdict)), finding.name, finding.detail});
  }
  call.json() ? print_json(findings) : print_table(table);
  co_return failed() ? 1 : 0;
}

Task<int> show_version(Invocation& call) {
  call.takes_json();
  call.arguments.parse();
  call.json() ? print_json(Labels{{"version", std::string(version())}}) : print(fmt::format("berth {}\n", version()));
  co_return 0;
}

}  // namespace

std::vector<Verb> daemon_verbs() {
  return {
      {"up", "Start the daemon, as any verb does that needs it", "berth up --fg", up},
      {"down", "Stop the daemon; sandboxes run on", "berth down --all", down},
      {"info", "Show where the daemon listens", "berth info --json", info},
      {"doctor", "Check that sandboxes work here, and name what to fix", "berth doctor", doctor},
      {"version", "Print the version", "berth version", show_version},
  };
}

}  // namespace berth
