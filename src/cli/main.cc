#include <unistd.h>

#include <algorithm>
#include <span>
#include <string>
#include <vector>

#include "async/signals.h"
#include "base/fd.h"
#include "base/text.h"
#include "cli/output.h"
#include "cli/verb.h"

namespace berth {
namespace {

using CommandLine = std::span<char* const>;

std::vector<Verb> all_verbs() {
  std::vector<Verb> verbs;
  for (const auto& group :
       {command_verbs(), sandbox_verbs(), image_verbs(), pool_verbs(), forward_verbs(), file_verbs(), sync_verbs(),
        git_verbs(), secret_verbs(), session_verbs(), tui_verbs(), access_verbs(), daemon_verbs()}) {
    verbs.insert(verbs.end(), group.begin(), group.end());
  }
  return verbs;
}

void print_overview(const std::vector<Verb>& verbs) {
  Table table;
  for (const Verb& verb : verbs) table.push_back({fmt::format("  {}", verb.name), std::string(verb.summary)});
  print("Linux sandboxes whose commands are never lost.\n\nUsage: berth VERB [OPTIONS]\n\n");
  print_table(table);
  print(fmt::format("\nEach verb has its own --help.\n\nExample:\n  {}\n", verbs.front().example));
}

// Leaves without unwinding, which would only wait for workers that may be stuck in a write.
[[noreturn]] void run_verb(const Verb& verb, CommandLine words) {
  Loop loop;
  try {
    Arguments arguments(verb.name, verb.summary, verb.example, words);
    Invocation call(loop, arguments);
    ::_exit(loop.run(verb.run(call)));
  } catch (const HelpWanted& help) {
    print(help.what());
    ::_exit(0);
  } catch (const std::exception& error) {
    tell(error.what());
    ::_exit(verb.gives_command_status ? 125 : exit_status(error));
  }
}

int dispatch(CommandLine words) {
  std::vector<Verb> verbs = all_verbs();
  const auto word = [&](size_t index) { return index < words.size() ? std::string_view(words[index]) : ""; };
  const auto asks_for_help = [&](size_t index) { return word(index) == "--help" || word(index) == "-h"; };

  std::string help_flag = "--help";
  std::vector<char*> help_words;
  if (word(0) == "help" && words.size() > 1) {
    help_words.assign(words.begin() + 1, words.end());
    help_words.push_back(help_flag.data());
    words = help_words;
  }
  if (words.empty() || word(0) == "help" || asks_for_help(0)) {
    print_overview(verbs);
    return words.empty() ? 2 : 0;
  }

  const std::string_view first = word(0) == "--version" ? "version" : word(0);
  std::erase_if(verbs, [&](const Verb& verb) { return cut(verb.name, ' ').first != first; });
  if (verbs.empty()) throw UsageError(fmt::format("there is no verb \"{}\"; see berth --help", first));
  std::vector<std::string> choices;
  for (const Verb& verb : verbs) {
    const std::string_view second = cut(verb.name, ' ').second;
    if (second.empty() || second == word(1)) run_verb(verb, words.subspan(second.empty() ? 1 : 2));
    choices.emplace_back(second);
  }
  if (!asks_for_help(1)) throw UsageError(fmt::format("berth {} takes one of: {}", first, join(choices, ", ")));
  print_overview(verbs);
  return 0;
}

}  // namespace
}  // namespace berth

int main(int argc, char** argv) try {
  berth::occupy_standard_descriptors();
  berth::block_broken_pipe_signal();
  return berth::dispatch({argv + 1, argv + argc});
} catch (const std::exception& error) {
  berth::tell(error.what());
  return berth::exit_status(error);
}
