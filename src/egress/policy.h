#pragma once

#include <functional>
#include <string>
#include <vector>

#include "egress/address.h"

// What a sandbox may reach. No I/O.
namespace berth::egress {

// A name in lower case or an address, and a port, which is 0 if none was given.
struct Place {
  // From HOST, HOST:PORT or [ADDRESS]:PORT. Nothing if it is none of those.
  static std::optional<Place> parse(std::string_view text);
  [[nodiscard]] std::string text() const;

  std::string host;
  std::uint16_t port = 0;
};

// Whether an address is one of the host's own, which may be public.
using IsOwn = std::function<bool(const Address&)>;

class Policy {
 public:
  static constexpr size_t most_rules = 1000;

  // Fails, naming it, on a rule that is not HOST[:PORT] or *.DOMAIN[:PORT].
  Policy(bool open, const std::vector<std::string>& allow);

  [[nodiscard]] bool is_open() const { return open_; }
  [[nodiscard]] bool names_an_address() const;

  // Whether the proxy may look it up at all, which tells its domain's servers of the name.
  [[nodiscard]] bool lets_ask_for(const Place& place) const;
  // For an address that such a name stands for.
  [[nodiscard]] bool lets_name_lead_to(const Address& address, std::uint16_t port, const IsOwn& is_own) const;
  // Without the proxy.
  [[nodiscard]] bool lets_dial(const Address& address, std::uint16_t port, const IsOwn& is_own) const;

 private:
  [[nodiscard]] bool has_rule_for(const Place& place) const;

  bool open_;
  std::vector<Place> rules_;
};

}  // namespace berth::egress
