#include "attach/agent_client.h"

#include "base/text.h"

namespace berth {
namespace {

constexpr Duration agent_patience = std::chrono::seconds(10);

[[noreturn]] void fail_as(const HttpReply& reply) {
  // The agent has no say in whether the caller is allowed.
  const Fault fault = reply.head.status == 401 ? Fault::failed : fault_of_status(reply.head.status);
  fail(fault, "{}", printable(trim(std::string_view(reply.body).substr(0, 500))));
}

}  // namespace

Task<std::string> ask_agent(Link& link, HttpRequest request) {
  const auto connection = co_await link.open();
  co_return co_await ask_agent(*connection, std::move(request), {});
}

Task<std::string> ask_agent(Connection& connection, HttpRequest request, Duration takes) {
  request.largest_reply = size_t{8} << 20;  // Room for the longest list of sessions.
  HttpReply reply = co_await send_request(connection, request, "the agent", after(takes + agent_patience));
  if (reply.head.status / 100 != 2) fail_as(reply);
  co_return std::move(reply.body);
}

Task<std::unique_ptr<Connection>> dial_session(Link& link, std::string key, std::string opening) {
  auto connection = co_await link.open();
  const HttpRequest request{
      .target = "/sessions/" + key, .body = std::move(opening), .upgrade = std::string(session_protocol)};
  // The 101 comes with the first frame, after the spawn, and a sandbox may be paused in between for any time.
  const HttpReply reply = co_await send_request(*connection, request, "the agent", never);
  if (reply.head.status != 101) fail_as(reply);
  co_return connection;
}

}  // namespace berth
