// A sandbox's files: the file protocol, and the HTTP routes that are views on it.

#include "async/together.h"
#include "daemon/api/api.h"
#include "net/relay.h"
#include "transfer/file_views.h"

namespace berth {
namespace {

Task<std::unique_ptr<Connection>> dial_files_of(std::shared_ptr<Sandbox> sandbox, std::string user) {
  const auto machine = sandbox->running_machine();
  co_return co_await dial_files(machine->link(), std::move(user));
}

// The stream passes unread. Its far end is a process that does file work alone, and the client trusts none of it.
Task<> pass_file_stream(const Api& api, Exchange& exchange) {
  const auto sandbox = api.sandbox_of(exchange);
  if (!exchange.asks_for_upgrade(file_protocol)) co_return co_await exchange.demand_upgrade(file_protocol);
  const auto agent = co_await dial_files_of(sandbox, exchange.query().get("user"));
  api.visit.record();
  Connection& client = exchange.upgrade(file_protocol);
  co_await client.write();

  bool over = false;
  Notifier ended;
  // If the guest has stopped reading, its reason is still on the way.
  const auto upwards = [&]() -> Task<> {
    co_await relay(client, *agent);
    agent->stream().end_writing();
    for (const Time deadline = after(std::chrono::seconds(30)); !over && co_await ended.wait(deadline);) continue;
  };
  co_await together(relay(*agent, client), upwards(), [&] {
    over = true;
    ended.notify_all();
    agent->close();
    client.stream().end_writing();
    client.interrupt_reading();
  });
}

}  // namespace

std::vector<ApiRoute> sandbox_file_routes() {
  std::vector<ApiRoute> routes{{"GET", "/vms/*/files", pass_file_stream}};
  for (const FileRoute& route : file_routes()) {
    routes.emplace_back(route.method, "/vms/*" + std::string(route.path), [&route](const Api& api, Exchange& exchange) {
      api.visit.detail = exchange.query().get("path");
      return route.serve(api.loop, exchange, std::bind_front(dial_files_of, api.sandbox_of(exchange)));
    });
  }
  return routes;
}

}  // namespace berth
