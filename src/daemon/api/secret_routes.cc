// /secrets, and putting one into a sandbox.

#include "base/text.h"
#include "daemon/api/api.h"
#include "net/base64.h"
#include "transfer/secret_view.h"

namespace berth {
namespace {

void set_given_fields(const SecretMessage& given, Secret& secret) {
  if (given.data_base64) secret.data_base64 = to_base64(decode_secret(*given.data_base64));
  secret.mode = parse_mode(given.mode.value_or(""), "mode").value_or(secret.mode);
  if (given.uid) secret.uid = given.uid;
  if (given.gid) secret.gid = given.gid;
}

Task<> list_secrets(const Api& api, Exchange& exchange) {
  co_await exchange.reply_json(to_json(co_await api.loop.offload([&] { return api.secrets.list(); })));
}

Task<> set_secret(const Api& api, Exchange& exchange) {
  const std::string body = co_await exchange.read_body(largest_secret_request);
  const SecretMessage stored = co_await api.loop.offload([&] {
    const auto given = from_json<SecretMessage>(body);
    if (!given.data_base64) fail(Fault::invalid, "data_base64 is required");
    Secret secret{.name = given.name.value_or("")};
    set_given_fields(given, secret);
    return api.secrets.put(std::move(secret)).describe();
  });
  api.visit.target = stored.name.value_or("");
  co_await exchange.reply_json(to_json(stored), 201);
}

// Whoever may put it into a sandbox could read it there.
Task<> show_secret(const Api& api, Exchange& exchange) {
  require_secret(api.token, exchange.path().at(1));
  co_await exchange.reply_json(co_await api.loop.offload([&] {
    const Secret secret = api.secrets.get(exchange.path().at(1));
    SecretMessage reply = secret.describe();
    if (exchange.query().is_true("data")) reply.data_base64 = secret.data_base64;
    return to_json(reply);
  }));
}

Task<> change_secret(const Api& api, Exchange& exchange) {
  const std::string body = co_await exchange.read_body(largest_secret_request);
  co_await exchange.reply_json(co_await api.loop.offload([&] {
    return to_json(
        api.secrets.change(exchange.path().at(1), std::bind_front(set_given_fields, from_json<SecretMessage>(body)))
            .describe());
  }));
}

Task<> remove_secret(const Api& api, Exchange& exchange) {
  const std::string& name = exchange.path().at(1);
  co_await api.loop.offload([&] { api.secrets.remove(name); });
  co_await exchange.reply_json(to_json(ActionReply{"deleted", name}));
}

Task<> inject_secret(const Api& api, Exchange& exchange) {
  require_secret(api.token, exchange.path().at(3));
  api.visit.detail = exchange.path().at(3);
  const std::string body = co_await exchange.read_body(size_t{1} << 20);
  const auto given = from_json<SecretMessage>(trim(body).empty() ? "{}" : body);
  const auto machine = api.sandbox_of(exchange)->running_machine();
  const Secret secret = co_await api.loop.offload([&] { return api.secrets.get(exchange.path().at(3)); });
  const std::string path = co_await inject(machine->link(), secret, given.path.value_or(""));
  co_await exchange.reply_json(to_json(SecretMessage{.path = to_valid_utf8(path), .mode = format_mode(secret.mode)}));
}

}  // namespace

std::vector<ApiRoute> secret_routes() {
  return {{"GET", "/secrets", list_secrets},       {"POST", "/secrets", set_secret},
          {"GET", "/secrets/*", show_secret},      {"PATCH", "/secrets/*", change_secret},
          {"DELETE", "/secrets/*", remove_secret}, {"POST", "/vms/*/secrets/*", inject_secret}};
}

}  // namespace berth
