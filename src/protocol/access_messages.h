#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <boost/describe/enum.hpp>

#include "protocol/json.h"

// Tokens, and the activity log.

namespace berth {

// Each may do all that the ones before it may. No token has the first, which is that of a caller without one.
enum class Role : std::uint8_t { anyone, observer, controller, admin };
BOOST_DESCRIBE_ENUM(Role, anyone, observer, controller, admin)

std::string_view name_of(Role role);
// One that a token can have. Fails with Fault::invalid.
Role parse_role(std::string_view text);

struct TokenRequest {
  std::string role;
  std::string name;
  std::optional<std::string> sandbox;
  std::vector<std::string> secrets;
  std::optional<std::string> ttl;
};

// Refuses a field that it does not know, since a misspelt limit would give a token without that limit.
TokenRequest parse_token_request(std::string_view body);

struct TokenInfo {
  std::string id;
  std::string name;
  std::string role;
  std::optional<std::string> sandbox;
  std::optional<std::string> instance_id;
  std::vector<std::string> secrets;
  std::string created_at;
  std::optional<std::string> expires_at;
  std::optional<std::string> token;  // Only when it is made.
};

struct RouteInfo {
  std::string method;
  std::string path;
  std::string role;
};

struct ActivityEntry {
  std::string id;  // A number, which grows.
  std::string t;
  std::string action;
  std::optional<std::string> target;
  std::optional<std::string> source;  // What the client calls itself.
  std::string status = "success";
  std::optional<std::int64_t> duration_ms;
  std::string summary;
  std::optional<std::string> detail;
  std::string method;
  std::string path;
  std::string actor;
  std::optional<std::string> token_id;
  std::optional<std::string> address;
};

}  // namespace berth
