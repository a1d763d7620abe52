// berth fwd.

#include "base/text.h"
#include "cli/flags.h"
#include "cli/output.h"
#include "cli/verb.h"

namespace berth {
namespace {

// Parses [NAME] WORD.
Task<std::pair<std::string, std::string>> parse_sandbox_and(Invocation& call, std::string what) {
  std::vector<std::string> words;
  call.arguments.option("WORDS", "", words, "The sandbox, unless there is only one, and " + what);
  call.takes_json();
  call.arguments.parse();
  if (words.empty() || words.size() > 2) throw UsageError("give a sandbox and " + what);
  co_return std::pair(words.size() == 2 ? words.front() : co_await call.sandbox(), words.back());
}

Task<int> list_forwards(Invocation& call) {
  call.takes_sandbox();
  call.takes_json();
  call.arguments.parse();
  std::vector<Instance> instances;
  if (call.names_sandbox()) {
    instances.push_back(co_await call.client().get(co_await call.sandbox()));
  } else {
    instances = co_await call.client().list();
  }
  Table table{{"SANDBOX", "HOST", "GUEST", "STATUS"}};
  std::vector<SandboxForward> all;
  for (const Instance& instance : instances) {
    for (const Forward& forward : instance.forwards.value_or(std::vector<Forward>())) {
      all.push_back({instance.name, forward.host_port, forward.guest_port, forward.error});
      table.push_back({instance.name, fmt::format("127.0.0.1:{}", forward.host_port),
                       std::to_string(forward.guest_port),
                       forward.error.value_or(std::string(name_of(instance.status)))});
    }
  }
  call.json() ? print_json(all) : print_table(table);
  co_return 0;
}

Task<int> add_forward(Invocation& call) {
  const auto [sandbox, ports] = co_await parse_sandbox_and(call, "the ports, as [HOST:]GUEST");
  const Forward forward = co_await call.client().add_forward(sandbox, parse_forward(ports));
  call.json() ? print_json(forward) : print(fmt::format("127.0.0.1:{}\n", forward.host_port));
  co_return 0;
}

Task<int> remove_forward(Invocation& call) {
  const auto [sandbox, text] = co_await parse_sandbox_and(call, "the port of this machine");
  const auto port = parse_number<std::uint16_t>(text);
  if (!port) throw UsageError(fmt::format("\"{}\" is not a port", printable(text)));
  const ActionReply reply = co_await call.client().remove_forward(sandbox, *port);
  if (call.json()) print_json(reply);
  co_return 0;
}

}  // namespace

std::vector<Verb> forward_verbs() {
  return {
      {"fwd ls", "List the forwarded ports", "berth fwd ls", list_forwards},
      {"fwd add", "Forward a port of this machine's loopback into a sandbox", "berth fwd add web 8080:80", add_forward},
      {"fwd rm", "End a forward", "berth fwd rm web 8080", remove_forward},
  };
}

}  // namespace berth
