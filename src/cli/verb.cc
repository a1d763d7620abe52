#include "cli/verb.h"

#include "cli/output.h"

#include "base/text.h"

namespace berth {

void tell_progress(std::string_view line, Client::Line kind) {
  kind == Client::Line::warning ? tell(line) : tell_on_terminal(line);
}

int exit_status(const std::exception& error) {
  if (dynamic_cast<const UsageError*>(&error) != nullptr) return 2;
  switch (fault_of(error)) {
    case Fault::conflict: return 3;
    case Fault::unauthorized:
    case Fault::forbidden: return 4;
    case Fault::timed_out: return 5;
    default: return 1;
  }
}

Client& Invocation::client() { return client_ ? *client_ : client_.emplace(loop, Endpoint::from_environment()); }

void Invocation::takes_sandbox() {
  arguments.option("NAME", "", name_, "The sandbox; it may be left out if there is only one");
}

void Invocation::takes_json() { arguments.flag("--json", json_, "Print JSON"); }

Task<std::string> Invocation::sandbox() {
  if (name_) co_return *name_;
  const auto instances = co_await client().list();
  if (instances.size() == 1) co_return instances.front().name;
  if (instances.empty()) fail(Fault::not_found, "there is no sandbox; make one with: berth new");

  constexpr size_t most_named = 8;
  std::vector<std::string> names;
  for (const Instance& instance : instances) {
    if (names.size() <= most_named) names.push_back(names.size() < most_named ? instance.name : "...");
  }
  throw UsageError(fmt::format("there are {} sandboxes, so name one: {}", instances.size(), join(names, ", ")));
}

}  // namespace berth
