#pragma once

#include "daemon/record.h"
#include "daemon/token.h"

// What a token may ask for, where that depends on more than the route. Each `require_` fails with Fault::forbidden.

namespace berth {

void require_role(const Token& token, Role role);
void require_secret(const Token& token, const std::string& name);
void require_right_to_create(const Token& token, const CreateRequest& request, const Config& config);

// Whoever controls a sandbox has its mounts, its network and its secrets. So a controller may have only one that it
// could have made, or that an admin has scoped its token to.
[[nodiscard]] bool may_control(const Token& token, const SandboxRecord& sandbox, const Config& config);
void require_control(const Token& token, const SandboxRecord& sandbox, const Config& config);

// A pull is the daemon's own request, which no sandbox's network holds back.
void require_right_to_pull(const Token& token, const std::string& image, const Config& config);
// Under any other name than team/..., it would be taken for the image that others mean by that.
void require_right_to_commit(const Token& token, const std::string& image);

}  // namespace berth
