#pragma once

#include <chrono>
#include <optional>
#include <string>

#include "base/time.h"
#include "daemon/caps.h"
#include "net/socket.h"
#include "runtime/runtime.h"

namespace berth {

struct PoolSettings {
  static constexpr size_t largest = 1000;

  CreateRequest like;
  size_t size = 1;
};

// What config.yaml can set.
struct Config {
  std::optional<TcpAddress> listen;
  std::string tls_certificate;
  std::string tls_key;
  bool tls_by_proxy = false;
  std::vector<std::string> hosts;    // Further names under which clients reach the daemon.
  std::vector<std::string> origins;  // Of web pages that may call it.
  // From which a caller that is no admin may have images pulled.
  std::vector<std::string> registries{"docker.io",         "ghcr.io",        "quay.io",        "gcr.io",
                                      "mcr.microsoft.com", "public.ecr.aws", "registry.k8s.io"};
  std::string oci_runtime;
  std::string runtime = "container";
  bool network_is_open = true;
  std::string kernel;
  std::string debian_mirror;
  Duration abandon_after = std::chrono::minutes(5);
  Limits limits{.memory_mb = {4096}, .processes = {4096}};
  Caps caps;
  std::vector<PoolSettings> pools;
};

// Fails as "config.yaml:3: memory: ...", with `file` for the name.
Config parse_config(const std::string& text, std::string_view file);

// Fails if tokens would cross a network in the clear, or the settings for TLS do not go together.
void require_safe_listener(const Config& config);

}  // namespace berth
