#pragma once

#include <optional>
#include <string>
#include <vector>

#include "async/loop.h"
#include "cli/arguments.h"
#include "client/client.h"

namespace berth {

// What a verb works with.
class Invocation {
 public:
  Invocation(Loop& event_loop, Arguments& verb_arguments) : loop(event_loop), arguments(verb_arguments) {}

  Client& client();

  // Declares [NAME]. After parsing, `sandbox` gives that name, or the name of the only sandbox there is.
  void takes_sandbox();
  Task<std::string> sandbox();
  [[nodiscard]] bool names_sandbox() const { return name_.has_value(); }

  // Declares --json.
  void takes_json();
  [[nodiscard]] bool json() const { return json_; }

  Loop& loop;
  Arguments& arguments;

 private:
  std::optional<Client> client_;
  std::optional<std::string> name_;
  bool json_ = false;
};

struct Verb {
  std::string_view name;  // One word, or a noun and a word.
  std::string_view summary;
  std::string_view example;
  Task<int> (*run)(Invocation&);
  bool gives_command_status = false;  // Then every failure of berth's own is 125.
};

// 1 failed, 2 wrong usage, 3 conflict, 4 not allowed, 5 timed out.
int exit_status(const std::exception& error);

// A warning is for everyone, and progress only for a person at a terminal.
void tell_progress(std::string_view line, Client::Line kind);

std::vector<Verb> command_verbs();
std::vector<Verb> sandbox_verbs();
std::vector<Verb> image_verbs();
std::vector<Verb> pool_verbs();
std::vector<Verb> forward_verbs();
std::vector<Verb> file_verbs();
std::vector<Verb> sync_verbs();
std::vector<Verb> git_verbs();
std::vector<Verb> secret_verbs();
std::vector<Verb> session_verbs();
std::vector<Verb> tui_verbs();
std::vector<Verb> access_verbs();
std::vector<Verb> daemon_verbs();

}  // namespace berth
