#include "daemon/token.h"

#include "base/time.h"
#include "protocol/codec.h"

namespace berth {

BERTH_MESSAGE(Token, id, name, hash, role, sandbox_id, sandbox_name, secrets, created_at, expires_at)

TokenInfo Token::describe() const {
  TokenInfo info{.id = id,
                 .name = name,
                 .role = std::string(name_of(role)),
                 .secrets = secrets,
                 .created_at = rfc3339_millis(created_at)};
  if (is_scoped()) {
    info.sandbox = sandbox_name;
    info.instance_id = sandbox_id;
  }
  if (expires_at != 0) info.expires_at = rfc3339_millis(expires_at);
  return info;
}

}  // namespace berth
