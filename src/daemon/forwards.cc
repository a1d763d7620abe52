#include "daemon/forwards.h"

#include <set>

#include "base/error.h"
#include "net/http_client.h"
#include "net/relay.h"
#include "net/socket.h"

namespace berth {
namespace {

constexpr std::uint16_t agent_port = 7475;

Task<> carry(Forwards::FindMachine find_machine, std::uint16_t guest_port, Connection& caller) {
  const auto machine = find_machine();
  if (!machine) co_return;
  const HttpRequest request{.target = fmt::format("/tunnel?port={}", guest_port),
                            .upgrade = std::string(tunnel_protocol)};
  try {
    const auto guest = co_await machine->link().open();
    const HttpReply reply = co_await send_request(*guest, request, "the agent", after(std::chrono::seconds(30)));
    if (reply.head.status == 101) co_await splice_together(caller, *guest);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): TCP has no way to say why.
  }
}

Task<> serve(Loop& loop, std::shared_ptr<Descriptor> listener, ServeConnection carry_one) {
  co_await accept_connections(loop, *listener, std::move(carry_one));
}

}  // namespace

void validate(const std::vector<Forward>& forwards) {
  if (forwards.size() > Forwards::most) fail(Fault::invalid, "a sandbox has at most {} forwards", Forwards::most);
  std::set<std::uint16_t> taken;
  for (const Forward& forward : forwards) {
    if (forward.proto.value_or("tcp") != "tcp" && forward.proto != "")
      fail(Fault::invalid, "only TCP can be forwarded");
    if (forward.guest_port == 0) fail(Fault::invalid, "guest_port is required");
    if (forward.guest_port == agent_port)
      fail(Fault::invalid, "port {} is the agent's, and cannot be published", agent_port);
    if (forward.host_port == 0) continue;
    if (forward.host_port < 1024)
      fail(Fault::invalid, "a port of the host must be 1024 or above, not {}", forward.host_port);
    if (!taken.insert(forward.host_port).second)
      fail(Fault::conflict, "port {} is forwarded already", forward.host_port);
  }
}

std::uint16_t Forwards::listen(Forward forward, FindMachine find_machine) {
  const auto listener = std::make_shared<Descriptor>(loop_, listen_tcp({"127.0.0.1", forward.host_port}));
  const std::uint16_t port = TcpAddress::of_listener(listener->get()).port;
  listeners_[port] = listener;
  const auto admit = [=, &callers = callers_, count = connections_](Connection& caller) -> Task<> {
    if (*count >= most_connections_each || callers.size() >= most_connections_in_all) co_return;
    ++*count;
    const std::shared_ptr<void> counted(nullptr, [&, listed = callers.emplace(port, &caller)](void*) {
      --*count;
      callers.erase(listed);
    });
    co_await carry(find_machine, forward.guest_port, caller);
  };
  loop_.spawn(serve(loop_, listener, admit));
  return port;
}

void Forwards::close(std::uint16_t host_port) {
  if (auto listener = listeners_.extract(host_port)) {
    listener.mapped()->close();
    for (auto [caller, end] = callers_.equal_range(host_port); caller != end; ++caller) caller->second->cut();
  }
  errors_.erase(host_port);
}

void Forwards::close_all() {
  for (const auto& [port, listener] : std::exchange(listeners_, {})) listener->close();
  errors_.clear();
}

std::optional<std::string> Forwards::error_of(std::uint16_t host_port) const {
  const auto found = errors_.find(host_port);
  return found != errors_.end() ? std::optional(found->second) : std::nullopt;
}

}  // namespace berth
