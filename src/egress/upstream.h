#pragma once

#include <map>

#include "egress/policy.h"

namespace berth::egress {

// The proxies that the host itself must use, by the usual variables.
class Upstream {
 public:
  struct Proxy {
    Place place;
    std::string authorization;  // Empty if it needs none.
  };

  using Variables = std::map<std::string, std::string>;
  // Those of this process that count, with their names in lower case.
  static Variables variables_here();

  // Fails, naming the variable, on a proxy that is not one for plain HTTP.
  explicit Upstream(const Variables& variables);

  [[nodiscard]] bool any() const { return for_plain_ || for_tunnels_; }
  // Nothing if that host is reached directly.
  [[nodiscard]] std::optional<Proxy> proxy_for(const Place& place, bool is_tunnel) const;

 private:
  std::optional<Proxy> for_plain_;
  std::optional<Proxy> for_tunnels_;
  std::string exceptions_;
};

}  // namespace berth::egress
