// Who may call each route.

#include "daemon/api/route_table.h"

#include <algorithm>
#include <array>

#include "base/text.h"

namespace berth {
namespace {

// What a route is about, and so what it is to a token that is scoped to one sandbox.
enum class Subject : std::uint8_t {
  sandbox,     // The one that its first * names, which must be the token's.
  filtered,    // Its handler shows and touches only what the token may.
  everything,  // It is refused.
};

struct Rule {
  std::string_view method;
  std::string_view pattern;
  Role role;
  Subject subject;
  std::string_view action;  // For the activity log.
};

using enum Role;
using enum Subject;

constexpr auto rules = std::to_array<Rule>({
    {"GET", "/healthz", anyone, filtered},
    {"GET", "/readyz", anyone, filtered},
    {"GET", "/info", observer, filtered},
    {"GET", "/routes", observer, filtered},
    {"GET", "/metrics", observer, filtered},
    {"GET", "/logs", admin, everything},
    {"GET", "/doctor", admin, everything},
    {"POST", "/shutdown", admin, everything, "daemon.stop"},
    {"GET", "/activity", admin, everything},
    {"GET", "/tokens", admin, everything},
    {"POST", "/tokens", admin, everything, "token.create"},
    {"DELETE", "/tokens/*", admin, everything, "token.revoke"},

    {"GET", "/secrets", admin, everything},
    {"POST", "/secrets", admin, everything, "secret.set"},
    {"GET", "/secrets/*", controller, filtered, "secret.read"},
    {"PATCH", "/secrets/*", admin, everything, "secret.change"},
    {"DELETE", "/secrets/*", admin, everything, "secret.remove"},
    {"POST", "/vms/*/secrets/*", controller, sandbox, "secret.inject"},

    {"GET", "/images", observer, everything},
    {"POST", "/images/pull", controller, everything, "image.pull"},
    {"POST", "/images/commit", controller, everything, "image.commit"},
    {"POST", "/images/build", admin, everything, "image.build"},
    {"POST", "/images/import", admin, everything, "image.import"},
    {"DELETE", "/images/*", admin, everything, "image.remove"},
    {"GET", "/pool", observer, everything},
    {"POST", "/pool/claim", controller, everything, "sandbox.create"},
    {"POST", "/pool/fill", admin, everything, "pool.fill"},
    {"POST", "/pool/drain", admin, everything, "pool.drain"},

    {"GET", "/vms", observer, filtered},
    {"POST", "/vms", controller, everything, "sandbox.create"},
    {"GET", "/vms/*", observer, sandbox},
    {"DELETE", "/vms/*", controller, sandbox, "sandbox.remove"},
    {"POST", "/vms/*/fork", controller, everything, "sandbox.fork"},
    {"POST", "/vms/*/clone", controller, everything, "sandbox.clone"},
    {"POST", "/vms/*/start", controller, sandbox, "sandbox.start"},
    {"POST", "/vms/*/shutdown", controller, sandbox, "sandbox.stop"},
    {"POST", "/vms/*/pause", controller, sandbox, "sandbox.pause"},
    {"POST", "/vms/*/resume", controller, sandbox, "sandbox.resume"},
    {"POST", "/vms/*/suspend", controller, sandbox, "sandbox.suspend"},
    {"POST", "/vms/*/restore", controller, sandbox, "sandbox.restore"},
    {"POST", "/vms/*/keep", controller, sandbox, "sandbox.keep"},
    {"POST", "/vms/*/forwards", admin, sandbox, "forward.add"},
    {"DELETE", "/vms/*/forwards/*", admin, sandbox, "forward.remove"},
    {"GET", "/vms/*/logs", controller, sandbox},
    {"GET", "/vms/*/stats", controller, sandbox},
    {"GET", "/vms/*/agent/health", controller, sandbox},

    {"GET", "/vms/*/files", controller, sandbox, "files.open"},
    {"GET", "/vms/*/cp", controller, sandbox, "files.read"},
    {"PUT", "/vms/*/cp", controller, sandbox, "files.write"},
    {"POST", "/vms/*/cp", controller, sandbox, "files.write"},
    {"GET", "/vms/*/fs/stat", controller, sandbox},
    {"GET", "/vms/*/fs/readdir", controller, sandbox},
    {"POST", "/vms/*/fs/mkdir", controller, sandbox, "files.mkdir"},
    {"POST", "/vms/*/fs/symlink", controller, sandbox, "files.symlink"},
    {"POST", "/vms/*/fs/rename", controller, sandbox, "files.rename"},
    {"DELETE", "/vms/*/fs/remove", controller, sandbox, "files.remove"},

    {"POST", "/vms/*/exec", controller, sandbox, "exec"},
    {"GET", "/vms/*/shell", controller, sandbox, "shell"},
    {"GET", "/vms/*/sessions", observer, sandbox},
    {"POST", "/vms/*/sessions/*/stop", controller, sandbox, "session.stop"},
    {"GET", "/api/v1/agents/*/sessions", observer, sandbox},
    {"POST", "/api/v1/agents/*/sessions", controller, sandbox, "session.start"},
    {"DELETE", "/api/v1/agents/*/sessions/*", controller, sandbox, "session.remove"},
    {"GET", "/api/v1/sessions", observer, filtered},
    {"GET", "/api/v1/sessions/*", observer, filtered},
    {"DELETE", "/api/v1/sessions/*", controller, filtered, "session.signal"},
    {"GET", "/api/v1/sessions/*/screen", observer, filtered},
    {"GET", "/api/v1/sessions/*/transcript", observer, filtered},
    {"GET", "/api/v1/sessions/*/recording", observer, filtered},
    {"GET", "/api/v1/events", observer, filtered},

    // These four ask for control of the sandbox before anything is started, written or leased.
    {"GET", "/vms/*/sessions/*", observer, sandbox, "session.attach"},
    {"GET", "/agents/*/sessions/*/attach", observer, sandbox, "session.attach"},
    {"GET", "/ws/sessions/*/orchestrate", observer, filtered, "session.attach"},
    {"POST", "/api/v1/sessions/*/drive", observer, filtered},

    {"GET", "/api/v1/agents", observer, filtered},
    {"GET", "/api/v1/agents/*", observer, sandbox},
    {"GET", "/api/v2/admin/instances", observer, filtered},
    {"POST", "/api/v2/admin/instances", controller, everything, "sandbox.create"},
    {"GET", "/api/v2/admin/instances/*", observer, sandbox},
    {"POST", "/api/v2/admin/instances/*/start", controller, sandbox, "sandbox.start"},
    {"POST", "/api/v2/admin/instances/*/stop", controller, sandbox, "sandbox.stop"},
    {"POST", "/api/v2/admin/instances/*/restart", controller, sandbox, "sandbox.restart"},
    {"POST", "/api/v2/admin/instances/*/destroy", controller, sandbox, "sandbox.remove"},
    {"GET", "/api/v2/admin/operations/*", observer, filtered},
});

// Which segment of a path its first * stands for.
std::optional<size_t> place_of_name(std::string_view pattern) {
  const size_t star = pattern.find('*');
  if (star == std::string_view::npos) return std::nullopt;
  return std::ranges::count(pattern.substr(0, star), '/') - 1;
}

Task<> serve(const Services& services, const Rule& rule, const ApiHandler& handler, Exchange& exchange) {
  const auto& caller = std::any_cast<const Caller&>(exchange.caller());
  const std::shared_ptr<void> tied = services.tokens.tie(*caller.token, exchange.connection());
  Visit visit(services.activity, exchange, caller);
  visit.action = rule.action;
  if (const auto place = place_of_name(rule.pattern)) visit.target = exchange.path().at(*place);
  const Api api{services, *caller.token, rule.role, visit};
  try {
    require_role(api.token, rule.role);
    if (rule.subject == everything && api.token.is_scoped()) api.fail_as_out_of_scope();
    if (rule.subject == sandbox) std::ignore = api.find_sandbox(visit.target);
    co_await handler(api, exchange);
  } catch (const std::exception& error) {
    visit.record(http_status(fault_of(error)), error.what());
    throw;
  }
  visit.record(exchange.status());
}

}  // namespace

void add_routes(HttpServer& server, const Services& services) {
  size_t count = 0;
  for (const auto& routes :
       {guest_routes(), session_routes(), terminal_routes(), transcript_routes(), create_routes(), sandbox_routes(),
        sandbox_file_routes(), secret_routes(), image_routes(), instance_routes(), access_routes(), system_routes()}) {
    for (const ApiRoute& route : routes) {
      const auto* rule = std::ranges::find_if(
          rules, [&](const Rule& row) { return row.method == route.method && row.pattern == route.pattern; });
      if (rule == rules.end()) fail(Fault::failed, "the route {} {} has no role", route.method, route.pattern);
      server.route(route.method, route.pattern,
                   std::bind_front(serve, std::cref(services), std::cref(*rule), route.handler));
      ++count;
    }
  }
  if (count != rules.size()) fail(Fault::failed, "there are {} routes, but roles for {}", count, rules.size());
}

std::vector<RouteInfo> describe_routes() {
  std::vector<RouteInfo> routes;
  routes.reserve(rules.size());
  for (const Rule& rule : rules)
    routes.push_back({std::string(rule.method), std::string(rule.pattern), std::string(name_of(rule.role))});
  return routes;
}

bool is_open_to_anyone(const std::vector<std::string>& path) {
  return std::ranges::any_of(rules, [&](const Rule& rule) {
    return rule.role == anyone && std::ranges::equal(split(rule.pattern, '/'), path);
  });
}

}  // namespace berth
