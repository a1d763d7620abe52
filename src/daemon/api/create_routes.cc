// Making a sandbox, and the pools that make it quick.

#include "async/together.h"
#include "attach/agent_client.h"
#include "base/text.h"
#include "base/units.h"
#include "daemon/api/readiness.h"
#include "session/key.h"
#include "session/userdata.h"

namespace berth {
namespace {

SandboxRecord record_for_caller(const Api& api, Exchange& exchange, const CreateRequest& request) {
  SandboxRecord record = api.record_to_create(request);
  if (request.ends_with_caller) {
    const auto peer = peer_credentials(exchange.connection());
    if (!peer) fail(Fault::invalid, "ends_with_caller works only on the Unix socket");
    // A caller in a pid namespace that we cannot see into is treated like a remote one.
    if (peer->pid != 0) record.owner = identify_process(peer->pid).value_or(ProcessIdentity{});
  }
  return record;
}

Task<> create_as(const Api& api, Exchange& exchange, CreateRequest request) {
  const Awaited awaited = parse_awaited(exchange.query().get("wait"));
  const std::string script = clean_userdata(request.userdata);
  SandboxRecord record = record_for_caller(api, exchange, request);
  Sandboxes::Creation how{.patience = start_patience(exchange.query())};
  FoundSession userdata{.key = script.empty() ? "" : make_session_key()};
  if (!script.empty()) {
    how.prepare = [&](Link& link) -> Task<> {
      co_await ask_agent(link, {.method = "POST", .target = "/userdata?key=" + userdata.key, .body = script});
    };
  }
  // Unless somebody has stopped or suspended it meanwhile, and so knows of it.
  const auto discard = [&]() -> Task<> {
    std::ignore = co_await userdata.sandbox->hold_still();
    if (userdata.sandbox->has_machine()) co_await userdata.sandbox->remove(Sandbox::Removal::regardless);
  };

  co_await with_progress(api, exchange, [&](ReportPhase report) -> Task<CreateEvent> {
    Time deadline;
    how.report = std::bind_front(report, "image");
    how.warn = std::bind_front(report, "warning");
    how.on_starting = [&] {
      deadline = after(how.patience);
      return report("wait_agent", "starting");
    };
    userdata.sandbox = co_await api.sandboxes.create(std::move(record), how);
    api.visit.target = userdata.sandbox->record().name;
    if (!script.empty()) co_await api.transcripts.follow(userdata.sandbox, userdata.key);
    co_await or_undo(await_readiness(userdata, awaited, deadline, report), discard());
    co_return CreateEvent{.name = userdata.sandbox->record().name, .instance = userdata.sandbox->instance()};
  });
  if (!exchange.answered()) co_await exchange.reply_json(to_json(userdata.sandbox->instance()), 201);
  // Nobody would know that it is there.
  if (userdata.sandbox && !exchange.delivered()) co_await discard();
}

Task<> create(const Api& api, Exchange& exchange) {
  const CreateRequest request = parse_create_request(co_await exchange.read_body(mib));
  if (!request.from.empty()) {
    const auto children = co_await api.sandboxes.fork(api.sandbox(request.from), {request.name}, Sandbox::Start::now);
    api.visit.target = children.front()->record().name;
    api.visit.detail = "from " + request.from;
    co_return co_await exchange.reply_json(to_json(children.front()->instance()), 201);
  }
  if (!request.from_pool && exchange.path().front() != "pool") co_return co_await create_as(api, exchange, request);
  CreateRequest of_pool = api.pools.request_for_first();
  of_pool.name = request.name;
  co_await create_as(api, exchange, std::move(of_pool));
}

Task<> pool_status(const Api& api, Exchange& exchange) { return exchange.reply_json(to_json(api.pools.status())); }

Task<> fill_pools(const Api& api, Exchange& exchange) {
  co_await api.pools.fill();
  co_await pool_status(api, exchange);
}

Task<> drain_pools(const Api& api, Exchange& exchange) {
  co_await exchange.reply_json(to_json(DrainReply{co_await api.pools.drain()}));
}

}  // namespace

Duration start_patience(const Query& query) {
  const std::string timeout = query.get("timeout");
  return timeout.empty() ? Sandboxes::usual_patience : parse_duration(timeout);
}

std::vector<ApiRoute> create_routes() {
  return {{"POST", "/vms", create},
          {"GET", "/pool", pool_status},
          {"POST", "/pool/claim", create},
          {"POST", "/pool/fill", fill_pools},
          {"POST", "/pool/drain", drain_pools}};
}

}  // namespace berth
