#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "protocol/access_messages.h"

namespace berth {

// What is stored of a token, and so what its bearer may do.
struct Token {
  [[nodiscard]] bool is_scoped() const { return !sandbox_id.empty(); }
  [[nodiscard]] bool sees(std::string_view sandbox) const { return !is_scoped() || sandbox == sandbox_id; }
  [[nodiscard]] bool has_all_rights() const { return role == Role::admin && !is_scoped(); }
  [[nodiscard]] bool has_expired(std::int64_t now) const { return expires_at != 0 && expires_at <= now; }
  [[nodiscard]] TokenInfo describe() const;

  std::string id;
  std::string name;
  std::string hash;
  Role role = Role::anyone;
  std::string sandbox_id;
  std::string sandbox_name;  // Only for people, since a name can pass to another sandbox.
  std::vector<std::string> secrets;
  std::int64_t created_at = 0;
  std::int64_t expires_at = 0;  // 0 is never.
};

}  // namespace berth
