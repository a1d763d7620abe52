// berth token and berth activity.

#include <ranges>

#include "base/text.h"
#include "base/units.h"
#include "cli/output.h"
#include "cli/verb.h"

namespace berth {
namespace {

Task<int> create_token(Invocation& call) {
  TokenRequest request;
  std::optional<std::string> role;
  std::optional<std::string> name;
  call.arguments.option("--role", "ROLE", role, "admin, controller or observer");
  call.arguments.option("--name", "NAME", name, "What the activity log calls it (its id)");
  call.arguments.option("--sandbox", "NAME", request.sandbox, "Let it see and touch only this sandbox");
  call.arguments.option("--secret", "SECRET", request.secrets, "Let it use, and so read, this secret");
  call.arguments.option("--ttl", "DURATION", request.ttl, "Let it expire after this long (never)");
  call.takes_json();
  call.arguments.parse();
  request.role = role.value_or("");
  request.name = name.value_or("");
  convert_flag("--role", request.role, parse_role);
  if (request.ttl) convert_flag("--ttl", *request.ttl, parse_duration);
  const TokenInfo made = co_await call.client().create_token(std::move(request));
  call.json() ? print_json(made) : print_table({{made.token.value_or("")}});
  co_return 0;
}

Task<int> list_tokens(Invocation& call) {
  call.takes_json();
  call.arguments.parse();
  const auto tokens = co_await call.client().tokens();
  Table table{{"ID", "NAME", "ROLE", "SANDBOX", "SECRETS", "EXPIRES"}};
  for (const TokenInfo& token : tokens) {
    table.push_back({token.id, token.name, token.role, token.sandbox.value_or("(all)"),
                     token.secrets.empty() ? "-" : join(token.secrets, ","), token.expires_at.value_or("never")});
  }
  call.json() ? print_json(tokens) : print_table(table);
  co_return 0;
}

Task<int> remove_tokens(Invocation& call) {
  std::vector<std::string> names;
  call.arguments.option("TOKEN", "", names, "Their names or ids");
  call.arguments.parse();
  if (names.empty() || std::ranges::count(names, "") > 0)
    throw UsageError("name the tokens to revoke; berth token ls shows them");
  for (const std::string& name : names) co_await call.client().remove_token(name);
  co_return 0;
}

Task<int> show_activity(Invocation& call) {
  std::optional<std::string> limit;
  std::optional<std::string> since;
  call.arguments.option("--limit", "N", limit, "How many of the newest entries, up to 500 (100)");
  call.arguments.option("--since", "ID", since, "Only those after the entry with this id");
  call.takes_json();
  call.arguments.parse();
  const size_t count = parse_number<size_t>(limit.value_or("100")).value_or(0);
  if (count == 0) throw UsageError("--limit takes a whole number above zero");
  const auto entries = co_await call.client().activity(count, since.value_or(""));
  Table table{{"TIME", "WHO", "ACTION", "TARGET", "STATUS", "DETAIL"}};
  for (const ActivityEntry& entry : std::views::reverse(entries)) {
    table.push_back(
        {entry.t, entry.actor, entry.action, entry.target.value_or("-"), entry.status, entry.detail.value_or("")});
  }
  call.json() ? print_json(entries) : print_table(table);
  co_return 0;
}

}  // namespace

std::vector<Verb> access_verbs() {
  return {
      {"token create", "Make a token for the API, and print it this once",
       "berth token create --role observer --sandbox web --ttl 8h", create_token},
      {"token ls", "List the tokens", "berth token ls", list_tokens},
      {"token rm", "Revoke tokens, and close their connections", "berth token rm ci", remove_tokens},
      {"activity", "Show who did what", "berth activity --limit 20", show_activity},
  };
}

}  // namespace berth
