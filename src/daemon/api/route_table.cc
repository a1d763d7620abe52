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

struct RouteRule {
  std::string_view method;
  std::string_view pattern;
  Role role;
  Subject subject;
  std::string_view action;  // For the activity log.
};

constexpr auto route_rules = std::to_array<RouteRule>({
    {"GET", "/healthz", Role::anyone, Subject::filtered},
    {"GET", "/readyz", Role::anyone, Subject::filtered},
    {"GET", "/info", Role::observer, Subject::filtered},
    {"GET", "/routes", Role::observer, Subject::filtered},
    {"GET", "/metrics", Role::observer, Subject::filtered},
    {"GET", "/logs", Role::admin, Subject::everything},
    {"GET", "/doctor", Role::admin, Subject::everything},
    {"POST", "/shutdown", Role::admin, Subject::everything, "daemon.stop"},
    {"GET", "/activity", Role::admin, Subject::everything},
    {"GET", "/tokens", Role::admin, Subject::everything},
    {"POST", "/tokens", Role::admin, Subject::everything, "token.create"},
    {"DELETE", "/tokens/*", Role::admin, Subject::everything, "token.revoke"},

    {"GET", "/secrets", Role::admin, Subject::everything},
    {"POST", "/secrets", Role::admin, Subject::everything, "secret.set"},
    {"GET", "/secrets/*", Role::controller, Subject::filtered, "secret.read"},
    {"PATCH", "/secrets/*", Role::admin, Subject::everything, "secret.change"},
    {"DELETE", "/secrets/*", Role::admin, Subject::everything, "secret.remove"},
    {"POST", "/vms/*/secrets/*", Role::controller, Subject::sandbox, "secret.inject"},

    {"GET", "/images", Role::observer, Subject::everything},
    {"POST", "/images/pull", Role::controller, Subject::everything, "image.pull"},
    {"POST", "/images/commit", Role::controller, Subject::everything, "image.commit"},
    {"POST", "/images/build", Role::admin, Subject::everything, "image.build"},
    {"POST", "/images/import", Role::admin, Subject::everything, "image.import"},
    {"DELETE", "/images/*", Role::admin, Subject::everything, "image.remove"},
    {"GET", "/pool", Role::observer, Subject::everything},
    {"POST", "/pool/claim", Role::controller, Subject::everything, "sandbox.create"},
    {"POST", "/pool/fill", Role::admin, Subject::everything, "pool.fill"},
    {"POST", "/pool/drain", Role::admin, Subject::everything, "pool.drain"},

    {"GET", "/vms", Role::observer, Subject::filtered},
    {"POST", "/vms", Role::controller, Subject::everything, "sandbox.create"},
    {"GET", "/vms/*", Role::observer, Subject::sandbox},
    {"DELETE", "/vms/*", Role::controller, Subject::sandbox, "sandbox.remove"},
    {"POST", "/vms/*/fork", Role::controller, Subject::everything, "sandbox.fork"},
    {"POST", "/vms/*/clone", Role::controller, Subject::everything, "sandbox.clone"},
    {"POST", "/vms/*/start", Role::controller, Subject::sandbox, "sandbox.start"},
    {"POST", "/vms/*/shutdown", Role::controller, Subject::sandbox, "sandbox.stop"},
    {"POST", "/vms/*/pause", Role::controller, Subject::sandbox, "sandbox.pause"},
    {"POST", "/vms/*/resume", Role::controller, Subject::sandbox, "sandbox.resume"},
    {"POST", "/vms/*/suspend", Role::controller, Subject::sandbox, "sandbox.suspend"},
    {"POST", "/vms/*/restore", Role::controller, Subject::sandbox, "sandbox.restore"},
    {"POST", "/vms/*/keep", Role::controller, Subject::sandbox, "sandbox.keep"},
    {"POST", "/vms/*/forwards", Role::admin, Subject::sandbox, "forward.add"},
    {"DELETE", "/vms/*/forwards/*", Role::admin, Subject::sandbox, "forward.remove"},
    {"GET", "/vms/*/logs", Role::controller, Subject::sandbox},
    {"GET", "/vms/*/stats", Role::controller, Subject::sandbox},
    {"GET", "/vms/*/agent/health", Role::controller, Subject::sandbox},

    {"GET", "/vms/*/files", Role::controller, Subject::sandbox, "files.open"},
    {"GET", "/vms/*/cp", Role::controller, Subject::sandbox, "files.read"},
    {"PUT", "/vms/*/cp", Role::controller, Subject::sandbox, "files.write"},
    {"POST", "/vms/*/cp", Role::controller, Subject::sandbox, "files.write"},
    {"GET", "/vms/*/fs/stat", Role::controller, Subject::sandbox},
    {"GET", "/vms/*/fs/readdir", Role::controller, Subject::sandbox},
    {"POST", "/vms/*/fs/mkdir", Role::controller, Subject::sandbox, "files.mkdir"},
    {"POST", "/vms/*/fs/symlink", Role::controller, Subject::sandbox, "files.symlink"},
    {"POST", "/vms/*/fs/rename", Role::controller, Subject::sandbox, "files.rename"},
    {"DELETE", "/vms/*/fs/remove", Role::controller, Subject::sandbox, "files.remove"},

    {"POST", "/vms/*/exec", Role::controller, Subject::sandbox, "exec"},
    {"GET", "/vms/*/shell", Role::controller, Subject::sandbox, "shell"},
    {"GET", "/vms/*/sessions", Role::observer, Subject::sandbox},
    {"POST", "/vms/*/sessions/*/stop", Role::controller, Subject::sandbox, "session.stop"},
    {"GET", "/api/v1/agents/*/sessions", Role::observer, Subject::sandbox},
    {"POST", "/api/v1/agents/*/sessions", Role::controller, Subject::sandbox, "session.start"},
    {"DELETE", "/api/v1/agents/*/sessions/*", Role::controller, Subject::sandbox, "session.remove"},
    {"GET", "/api/v1/sessions", Role::observer, Subject::filtered},
    {"GET", "/api/v1/sessions/*", Role::observer, Subject::filtered},
    {"DELETE", "/api/v1/sessions/*", Role::controller, Subject::filtered, "session.signal"},
    {"GET", "/api/v1/sessions/*/screen", Role::observer, Subject::filtered},
    {"GET", "/api/v1/sessions/*/transcript", Role::observer, Subject::filtered},
    {"GET", "/api/v1/sessions/*/recording", Role::observer, Subject::filtered},
    {"GET", "/api/v1/events", Role::observer, Subject::filtered},

    // These four ask for control of the sandbox before anything is started, written or leased.
    {"GET", "/vms/*/sessions/*", Role::observer, Subject::sandbox, "session.attach"},
    {"GET", "/agents/*/sessions/*/attach", Role::observer, Subject::sandbox, "session.attach"},
    {"GET", "/ws/sessions/*/orchestrate", Role::observer, Subject::filtered, "session.attach"},
    {"POST", "/api/v1/sessions/*/drive", Role::observer, Subject::filtered},

    {"GET", "/api/v1/agents", Role::observer, Subject::filtered},
    {"GET", "/api/v1/agents/*", Role::observer, Subject::sandbox},
    {"GET", "/api/v2/admin/instances", Role::observer, Subject::filtered},
    {"POST", "/api/v2/admin/instances", Role::controller, Subject::everything, "sandbox.create"},
    {"GET", "/api/v2/admin/instances/*", Role::observer, Subject::sandbox},
    {"POST", "/api/v2/admin/instances/*/start", Role::controller, Subject::sandbox, "sandbox.start"},
    {"POST", "/api/v2/admin/instances/*/stop", Role::controller, Subject::sandbox, "sandbox.stop"},
    {"POST", "/api/v2/admin/instances/*/restart", Role::controller, Subject::sandbox, "sandbox.restart"},
    {"POST", "/api/v2/admin/instances/*/destroy", Role::controller, Subject::sandbox, "sandbox.remove"},
    {"GET", "/api/v2/admin/operations/*", Role::observer, Subject::filtered},
});

// Which segment of a path its first * stands for.
std::optional<size_t> place_of_name(std::string_view pattern) {
  const size_t star = pattern.find('*');
  if (star == std::string_view::npos) return std::nullopt;
  return std::ranges::count(pattern.substr(0, star), '/') - 1;
}

Task<> serve_by_rule(const Services& services, const RouteRule& rule, const ApiHandler& handler, Exchange& exchange) {
  const auto& caller = std::any_cast<const Caller&>(exchange.caller());
  const std::shared_ptr<void> tied = services.tokens.tie(*caller.token, exchange.connection());
  Visit visit(services.activity, exchange, caller);
  visit.action = rule.action;
  if (const auto place = place_of_name(rule.pattern)) visit.target = exchange.path().at(*place);
  const Api api{services, *caller.token, rule.role, visit};
  try {
    require_role(api.token, rule.role);
    if (rule.subject == Subject::everything && api.token.is_scoped()) api.fail_as_out_of_scope();
    if (rule.subject == Subject::sandbox) std::ignore = api.find_sandbox(visit.target);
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
      const auto* rule = std::ranges::find_if(route_rules, [&](const RouteRule& row) {
        return row.method == route.method && row.pattern == route.pattern;
      });
      if (rule == route_rules.end()) fail(Fault::failed, "the route {} {} has no role", route.method, route.pattern);
      server.route(route.method, route.pattern,
                   std::bind_front(serve_by_rule, std::cref(services), std::cref(*rule), route.handler));
      ++count;
    }
  }
  if (count != route_rules.size())
    fail(Fault::failed, "there are {} routes, but roles for {}", count, route_rules.size());
}

std::vector<RouteInfo> describe_routes() {
  std::vector<RouteInfo> routes;
  routes.reserve(route_rules.size());
  for (const RouteRule& rule : route_rules)
    routes.push_back({std::string(rule.method), std::string(rule.pattern), std::string(name_of(rule.role))});
  return routes;
}

bool is_open_to_anyone(const std::vector<std::string>& path) {
  return std::ranges::any_of(route_rules, [&](const RouteRule& rule) {
    return rule.role == Role::anyone && std::ranges::equal(split(rule.pattern, '/'), path);
  });
}

}  // namespace berth
