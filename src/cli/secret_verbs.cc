// berth secret.

#include <termios.h>

#include "base/file.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/output.h"
#include "cli/terminal.h"
#include "cli/verb.h"
#include "net/base64.h"

namespace berth {
namespace {

// Leaves room for base64 within the API's limit.
constexpr size_t largest_secret = 11 * mib;

// A line, which is not shown. Keys are read one by one, since a terminal's own line editing cuts at 4095 bytes.
std::string ask_for_value(const std::string& name) {
  std::string value;
  char key = 0;
  {
    const RawMode unseen;
    std::ignore = write_all(STDERR_FILENO, fmt::format("Value of {} (not shown): ", name));
    while (::read(STDIN_FILENO, &key, 1) == 1 && key != '\r' && key != '\n' && key != CEOF && key != CINTR) {
      if (key != CERASE && key != '\b') {
        value += key;
      } else if (!value.empty()) {
        value.resize(value.size() - 1);
        value.resize(value.size() - incomplete_utf8_suffix(value));
      }
    }
    // The rest of a paste would go to the shell, as commands.
    const bool has_more = key != CINTR && wait_until_readable(STDIN_FILENO, after(Duration(50)));
    ::tcflush(STDIN_FILENO, TCIFLUSH);
    std::ignore = write_all(STDERR_FILENO, "\r\n");
    if (has_more) fail(Fault::invalid, "nothing was stored; for a value of several lines, use a pipe or --from-file");
  }
  if (key == CINTR) fail(Fault::failed, "nothing was stored");
  return value;
}

std::optional<std::uint32_t> id_from(std::string_view flag, const std::optional<std::string>& text) {
  const auto id = parse_number<std::uint32_t>(text.value_or(""));
  if (text && !id) throw UsageError(fmt::format("{} takes a number", flag));
  return id;
}

Task<int> set_secret(Invocation& call) {
  SecretMessage secret;
  std::optional<std::string> file;
  std::optional<std::string> uid;
  std::optional<std::string> gid;
  std::vector<std::string> words;
  call.arguments.option("SECRET", "", words, "Its name. The value is read from stdin");
  call.arguments.option("--from-file", "FILE", file, "Read the value from this file");
  call.arguments.option("--mode", "MODE", secret.mode, "The mode of its file in a sandbox (600)");
  call.arguments.option("--uid", "N", uid, "The owner of that file (the sandbox's default user)");
  call.arguments.option("--gid", "N", gid, "Its group");
  call.arguments.parse();
  if (words.size() != 1 || words[0].find('=') != std::string::npos) {
    throw UsageError("give the secret's name alone; its value is read from stdin, since others can see a command line");
  }
  secret.name = words[0];
  validate_secret_name(*secret.name);
  secret.uid = id_from("--uid", uid);
  secret.gid = id_from("--gid", gid);
  std::string value;
  if (file) {
    value = read_file(*file, largest_secret);
  } else {
    value = ::isatty(STDIN_FILENO) != 0 ? ask_for_value(*secret.name) : read_up_to(STDIN_FILENO, largest_secret + 1);
  }
  if (value.empty()) fail(Fault::invalid, "the value is empty, so nothing was stored");
  if (value.size() > largest_secret) fail(Fault::too_large, "a secret is limited to {}", format_size(largest_secret));
  secret.data_base64 = to_base64(value);
  // A new value must not open the file to more users than the old one was.
  for (const SecretMessage& old : co_await call.client().secrets()) {
    if (old.name != secret.name) continue;
    if (!secret.mode) secret.mode = old.mode;
    if (!secret.uid) secret.uid = old.uid;
    if (!secret.gid) secret.gid = old.gid;
  }
  co_await call.client().set_secret(std::move(secret));
  co_return 0;
}

Task<int> list_secrets(Invocation& call) {
  call.takes_json();
  call.arguments.parse();
  const auto secrets = co_await call.client().secrets();
  Table table{{"NAME", "SIZE", "MODE", "OWNER", "AGE"}};
  for (const SecretMessage& secret : secrets) {
    table.push_back({secret.name.value_or(""), secret.size ? format_size(*secret.size) : "damaged",
                     secret.mode.value_or(""), secret.uid ? std::to_string(*secret.uid) : "default",
                     format_age(parse_rfc3339(secret.updated_at.value_or("")).value_or(unix_ms()))});
  }
  call.json() ? print_json(secrets) : print_table(table);
  co_return 0;
}

Task<int> remove_secrets(Invocation& call) {
  std::vector<std::string> names;
  call.arguments.option("SECRET", "", names, "The secrets");
  call.arguments.parse();
  if (names.empty()) throw UsageError("name the secrets to remove");
  for (const std::string& name : names) co_await call.client().remove_secret(name);
  co_return 0;
}

Task<int> inject_secret(Invocation& call) {
  std::vector<std::string> words;
  std::optional<std::string> path;
  call.arguments.option("SECRET", "", words, "The sandbox, unless there is only one, and the secret");
  call.arguments.option("--path", "PATH", path, "Where it is to be (/run/berth/secrets/SECRET)");
  call.takes_json();
  call.arguments.parse();
  if (words.empty() || words.size() > 2) throw UsageError("give a sandbox, if there are several, and a secret");
  const std::string sandbox = words.size() == 2 ? words.front() : co_await call.sandbox();
  const SecretMessage placed = co_await call.client().inject_secret(sandbox, words.back(), path.value_or(""));
  call.json() ? print_json(placed) : print_table({{placed.path.value_or("")}});
  co_return 0;
}

}  // namespace

std::vector<Verb> secret_verbs() {
  return {
      {"secret ls", "List the secrets, without their values", "berth secret ls", list_secrets},
      {"secret set", "Store a secret, from stdin or a file", "berth secret set api-key <key.txt", set_secret},
      {"secret rm", "Remove secrets from the store", "berth secret rm api-key", remove_secrets},
      {"secret inject", "Put a secret into a running sandbox, as a file",
       "berth secret inject web npmrc --path '~/.npmrc'", inject_secret},
  };
}

}  // namespace berth
