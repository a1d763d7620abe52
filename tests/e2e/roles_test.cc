// Every route, with every kind of caller.

#include <map>
#include <set>

#include "base/text.h"
#include "world.h"

namespace berth::test {
namespace {

// Callers by letter. Unscoped: o(bserver), c(ontroller), a(dmin). Scoped to the sandbox that the paths name: O, C, A.
// Scoped to another, as an admin: e. And those without a token that holds: 0 (none), m(alformed), x (expired),
// r(evoked).
constexpr std::string_view strangers = "0mxr";
constexpr std::string_view every_caller = "0mxreOoCcAa";
constexpr std::string_view every_token = "eOoCcAa";
constexpr std::string_view its_readers = "OoCcAa";
constexpr std::string_view its_controllers = "CcAa";
constexpr std::string_view its_admins = "Aa";
constexpr std::string_view all_readers = "oca";
constexpr std::string_view creators = "ca";
constexpr std::string_view the_admin = "a";

struct Expectation {
  std::string_view allowed;
  // In a path, a word in capitals stands for a * of the route.
  std::vector<std::string> requests;
};

// What ends the session, the sandbox or the daemon comes last. So does a pause, which a host without cgroups refuses
// to everyone.
const std::vector<Expectation> expectations{
    {every_caller, {"GET /healthz", "GET /readyz"}},
    {every_token,
     {"GET /info", "GET /routes", "GET /metrics", "GET /vms", "GET /api/v1/agents", "GET /api/v1/sessions",
      "GET /api/v1/events", "GET /api/v2/admin/instances"}},
    {all_readers, {"GET /images", "GET /pool"}},
    {its_readers,
     {"GET /vms/BOX", "GET /vms/BOX/sessions", "GET /vms/BOX/sessions/KEY", "GET /api/v1/agents/BOX",
      "GET /api/v1/agents/BOX/sessions", "GET /api/v1/sessions/SESSION", "GET /api/v1/sessions/SESSION/screen",
      "GET /api/v1/sessions/SESSION/transcript", "GET /api/v1/sessions/SESSION/recording",
      "POST /api/v1/sessions/SESSION/drive", "GET /api/v1/sessions/KEY", "GET /api/v1/sessions/KEY/screen",
      "GET /api/v1/sessions/KEY/transcript", "GET /api/v1/sessions/KEY/recording",
      "GET /ws/sessions/SESSION/orchestrate", "GET /agents/BOX/sessions/SESSION/attach",
      "GET /api/v2/admin/instances/BOX", "GET /api/v2/admin/operations/OPERATION"}},
    {creators,
     {"POST /vms", "POST /pool/claim", "POST /vms/BOX/fork", "POST /vms/BOX/clone", "POST /images/pull",
      "POST /images/commit", "POST /api/v2/admin/instances"}},
    {its_admins, {"POST /vms/BOX/forwards", "DELETE /vms/BOX/forwards/OTHER"}},
    {the_admin,
     {"GET /logs", "GET /doctor", "GET /activity", "GET /tokens", "POST /tokens", "DELETE /tokens/OTHER",
      "GET /secrets", "POST /secrets", "GET /secrets/OTHER", "PATCH /secrets/OTHER", "DELETE /secrets/OTHER",
      "POST /vms/BOX/secrets/OTHER", "POST /images/build", "POST /images/import", "DELETE /images/OTHER",
      "POST /pool/fill", "POST /pool/drain"}},
    {its_controllers,
     {"GET /secrets/LENT",
      "POST /vms/BOX/secrets/LENT",
      "GET /vms/BOX/logs",
      "GET /vms/BOX/stats",
      "GET /vms/BOX/agent/health",
      "GET /vms/BOX/files",
      "GET /vms/BOX/cp",
      "PUT /vms/BOX/cp",
      "POST /vms/BOX/cp",
      "GET /vms/BOX/fs/stat",
      "GET /vms/BOX/fs/readdir",
      "POST /vms/BOX/fs/mkdir",
      "POST /vms/BOX/fs/symlink",
      "POST /vms/BOX/fs/rename",
      "DELETE /vms/BOX/fs/remove",
      "POST /vms/BOX/exec",
      "GET /vms/BOX/shell",
      "POST /api/v1/agents/BOX/sessions",
      "DELETE /api/v1/sessions/SESSION",
      "DELETE /api/v1/agents/BOX/sessions/KEY",
      "POST /vms/BOX/sessions/KEY/stop",
      "POST /vms/BOX/keep",
      "POST /vms/BOX/resume",
      "POST /vms/BOX/start",
      "POST /api/v2/admin/instances/BOX/start",
      "POST /vms/BOX/shutdown",
      "POST /vms/BOX/suspend",
      "POST /vms/BOX/restore",
      "POST /api/v2/admin/instances/BOX/stop",
      "DELETE /vms/BOX",
      "POST /vms/BOX/pause",
      "POST /api/v2/admin/instances/BOX/restart",
      "POST /api/v2/admin/instances/BOX/destroy"}},
    {the_admin, {"POST /shutdown"}},
};

class Roles : public WorldWithBox {
 protected:
  void SetUp() override {
    WorldWithBox::SetUp();
    run(R"(berth new -n other; new_session cat; echo value | berth secret set lent
           api POST /api/v2/admin/instances/box/start >operation)");
    const auto text = [&](const std::string& script) { return std::string(trim(out(script))); };
    words_ = {{"BOX", text("berth status box --json | jq -r .id")},
              {"SESSION", text("cat id")},
              {"KEY", text("api GET /api/v1/sessions/$(cat id) | jq -r .command_id")},
              {"OPERATION", text("jq -r .id operation")},
              {"LENT", "lent"},
              {"OTHER", "other"}};
    for (const auto& [caller, flags] : std::map<char, std::string>{{'o', "observer"},
                                                                   {'c', "controller --secret lent"},
                                                                   {'a', "admin"},
                                                                   {'O', "observer --sandbox box"},
                                                                   {'C', "controller --sandbox box --secret lent"},
                                                                   {'A', "admin --sandbox box --secret lent"},
                                                                   {'e', "admin --sandbox other"},
                                                                   {'x', "admin --ttl 1ms"},
                                                                   {'r', "admin --name revoked"}}) {
      tokens_[caller] = text("berth token create --role " + flags);
    }
    tokens_['m'] = tokens_['a'].substr(1);
    run("berth token rm revoked");
    port_ = daemon_port();
  }

  // With the words filled in, or else with the route's stars.
  [[nodiscard]] std::string spelled(std::string request, bool as_route) const {
    for (const auto& [word, value] : words_) {
      if (const size_t at = request.find("/" + word); at != std::string::npos)
        request.replace(at + 1, word.size(), as_route ? "*" : value);
    }
    return request;
  }

  // The body is one that only a wait takes, so that those who are let through make nothing.
  [[nodiscard]] int status_of(char caller, const std::string& request) const {
    const std::string body = request.ends_with("/drive") ? "{}" : request.starts_with("POST") ? "[]" : "";
    Channel channel = Channel::to_port(port_);
    channel.send(
        fmt::format("{} HTTP/1.1\r\nHost: localhost\r\n{}Content-Length: {}\r\n\r\n{}", spelled(request, false),
                    caller == '0' ? "" : "Authorization: Bearer " + tokens_.at(caller) + "\r\n", body.size(), body));
    return std::stoi(channel.read_line().substr(9));
  }

  void expect_answer(char caller, const std::string& request, bool allowed) const {
    SCOPED_TRACE(fmt::format("{} by {}", request, caller));
    const int status = status_of(caller, request);
    // What is named by an id of its own is simply not there for the token of another sandbox.
    const bool by_id = request.find("/BOX") == std::string::npos &&
                       (request.find("/sessions/") != std::string::npos || request.ends_with("OPERATION"));
    if (allowed) {
      EXPECT_THAT(status, Not(testing::AnyOf(401, 403, by_id ? 404 : 403)));
    } else {
      EXPECT_EQ(status, strangers.find(caller) != std::string_view::npos ? 401 : by_id && caller == 'e' ? 404 : 403);
    }
  }

 private:
  std::map<std::string, std::string> words_;
  std::map<char, std::string> tokens_;
  int port_ = 0;
};

TEST_F(Roles, HoldOnEveryRoute) {
  const std::string listed = out(R"sh(api GET /routes | jq -r '.[] | "\(.method) \(.path)"'; daemon_pid >pid)sh");
  std::set<std::string> walked;
  for (const auto& [allowed, requests] : expectations) {
    for (const std::string& request : requests) {
      walked.insert(spelled(request, true));
      for (const char caller : every_caller)
        expect_answer(caller, request, allowed.find(caller) != std::string_view::npos);
    }
  }
  EXPECT_THAT(split(listed, '\n'), testing::UnorderedElementsAreArray(walked));
  run("await has_ended $(cat pid)");
}

}  // namespace
}  // namespace berth::test
