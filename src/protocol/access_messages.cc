#include "protocol/access_messages.h"

#include "base/text.h"
#include "protocol/codec.h"

namespace berth {

BERTH_MESSAGE(TokenRequest, role, name, sandbox, secrets, ttl)
BERTH_MESSAGE(TokenInfo, id, name, role, sandbox, instance_id, secrets, created_at, expires_at, token)
BERTH_JSON(std::vector<TokenInfo>)
BOOST_DESCRIBE_STRUCT(RouteInfo, (), (method, path, role))
BERTH_JSON(std::vector<RouteInfo>)
BERTH_MESSAGE(ActivityEntry, id, t, action, target, source, status, duration_ms, summary, detail, method, path, actor,
              token_id, address)
BERTH_JSON(std::vector<ActivityEntry>)

std::string_view name_of(Role role) { return boost::describe::enum_to_string(role, ""); }

Role parse_role(std::string_view text) {
  for (const Role role : {Role::observer, Role::controller, Role::admin}) {
    if (text == name_of(role)) return role;
  }
  fail(Fault::invalid, "a token's role is admin, controller or observer");
}

TokenRequest parse_token_request(std::string_view body) {
  boost::json::value value = codec::parse(body);
  codec::expect(value.is_object(), "the JSON", "an object");
  TokenRequest request;
  codec::decode(value, request, "the JSON");
  boost::json::object& unknown = value.get_object();
  codec::for_each_member<TokenRequest>([&](auto member) { unknown.erase(member.name); });
  if (unknown.empty()) return request;
  fail(Fault::invalid, "a token has no field \"{}\"", printable(unknown.begin()->key().substr(0, 80)));
}

}  // namespace berth
