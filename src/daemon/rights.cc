#include "daemon/rights.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"

namespace berth {
namespace {

bool may_use_secret(const Token& token, const std::string& name) {
  return token.has_all_rights() || std::ranges::count(token.secrets, name) > 0;
}

// Empty if there is nothing.
std::string beyond_a_controller(const Token& token, const CreateRequest& request, const Config& config) {
  if (!request.mounts.empty()) return "a folder of the host";
  if (widens_network(request, config)) return "a wider network than the default";
  for (const SecretUse& use : request.secrets) {
    if (!may_use_secret(token, use.name)) return "the secret " + printable(use.name.substr(0, 80));
  }
  return {};
}

std::string obstacle_to_control(const Token& token, const SandboxRecord& sandbox, const Config& config) {
  if (token.role == Role::admin || token.is_scoped()) return {};
  CreateRequest like{.secrets = sandbox.secrets, .allow = sandbox.network.allow, .mounts = sandbox.mounts};
  if (sandbox.network.open || like.allow.empty()) like.network = sandbox.network.open ? "open" : "none";
  return beyond_a_controller(token, like, config);
}

// By the rule of Docker, which skopeo follows.
std::string registry_of(std::string_view image) {
  const auto [first, rest] = cut(image, '/');
  const std::string host = lower_case(first);
  const bool is_host = host != first || host == "localhost" || host.find_first_of(".:") != std::string::npos;
  return !rest.empty() && is_host ? host : "docker.io";
}

}  // namespace

void require_role(const Token& token, Role role) {
  if (token.role >= role) return;
  fail(Fault::forbidden, "that needs the role {}, and this token has the role {}", name_of(role), name_of(token.role));
}

void require_secret(const Token& token, const std::string& name) {
  if (may_use_secret(token, name)) return;
  fail(Fault::forbidden, "this token may not use the secret {}; an admin can make one that may, with --secret",
       printable(name.substr(0, 80)));
}

void require_right_to_create(const Token& token, const CreateRequest& request, const Config& config) {
  if (token.has_all_rights()) return;
  const std::string asked =
      request.forwards.empty() ? beyond_a_controller(token, request, config) : "a port of the host";
  if (!asked.empty()) fail(Fault::forbidden, "only an admin can give a sandbox {}", asked);
}

bool may_control(const Token& token, const SandboxRecord& sandbox, const Config& config) {
  return token.role >= Role::controller && obstacle_to_control(token, sandbox, config).empty();
}

void require_control(const Token& token, const SandboxRecord& sandbox, const Config& config) {
  require_role(token, Role::controller);
  const std::string held = obstacle_to_control(token, sandbox, config);
  if (held.empty()) return;
  fail(Fault::forbidden, "the sandbox {0} has {1}, so it needs an admin, or a token made with --sandbox {0}",
       sandbox.name, held);
}

void require_right_to_pull(const Token& token, const std::string& image, const Config& config) {
  const std::string registry = registry_of(image);
  if (token.has_all_rights() || std::ranges::count(config.registries, registry) > 0) return;
  fail(Fault::forbidden, "only an admin can pull from {}, since it is not among the registries in config.yaml",
       registry);
}

void require_right_to_commit(const Token& token, const std::string& image) {
  if (token.has_all_rights() || image.starts_with("team/")) return;
  fail(Fault::forbidden, "only an admin can give an image that name; call it team/{}", image);
}

}  // namespace berth
