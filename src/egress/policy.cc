#include "egress/policy.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"

namespace berth::egress {
namespace {

// A resolver reads 2130706433 and 0x7f.1 as addresses, so a name's last label must begin with a letter.
bool is_name(std::string_view text) {
  const std::string_view last = text.substr(text.rfind('.') + 1);
  return text.size() <= 253 && !last.empty() && last.front() >= 'a' && !text.starts_with('.') &&
         text.find("..") == std::string_view::npos &&
         text.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-_.") == std::string_view::npos;
}

}  // namespace

std::optional<Place> Place::parse(std::string_view text) {
  if (text.find('\0') != std::string_view::npos) return std::nullopt;
  if (const auto address = Address::parse(std::string(text))) return Place{address->text()};
  Place place;
  if (const size_t colon = text.rfind(':'); colon != std::string_view::npos && !text.ends_with(']')) {
    place.port = parse_number<std::uint16_t>(text.substr(colon + 1)).value_or(0);
    if (place.port == 0) return std::nullopt;
    text = text.substr(0, colon);
  }
  if (text.starts_with('[') && text.ends_with(']')) text = text.substr(1, text.size() - 2);
  if (text.ends_with('.')) text.remove_suffix(1);
  const auto address = Address::parse(std::string(text));
  place.host = address ? address->text() : lower_case(text);
  return address || is_name(place.host) ? std::optional(place) : std::nullopt;
}

std::string Place::text() const {
  if (port == 0) return host;
  return host.find(':') == std::string::npos ? fmt::format("{}:{}", host, port) : fmt::format("[{}]:{}", host, port);
}

Policy::Policy(bool open, const std::vector<std::string>& allow) : open_(open) {
  if (allow.size() > most_rules) fail(Fault::invalid, "at most {} hosts can be allowed", most_rules);
  for (const std::string_view text : allow) {
    const bool is_domain = text.starts_with("*.");
    auto rule = Place::parse(text.substr(is_domain ? 2 : 0));
    if (!rule || (is_domain && Address::parse(rule->host))) {
      fail(Fault::invalid,
           "cannot allow \"{}\"; give a name, *.DOMAIN or an address, with :PORT if you like, and no URL",
           printable(text.substr(0, 80)));
    }
    if (is_domain) rule->host.insert(0, ".");
    rules_.push_back(std::move(*rule));
  }
}

bool Policy::names_an_address() const {
  return std::ranges::any_of(rules_, [](const Place& rule) { return Address::parse(rule.host).has_value(); });
}

bool Policy::has_rule_for(const Place& place) const {
  return std::ranges::any_of(rules_, [&](const Place& rule) {
    return (rule.port == 0 || rule.port == place.port) &&
           (rule.host.starts_with('.') ? place.host.ends_with(rule.host) : place.host == rule.host);
  });
}

bool Policy::lets_ask_for(const Place& place) const { return open_ || has_rule_for(place); }

bool Policy::lets_name_lead_to(const Address& address, std::uint16_t port, const IsOwn& is_own) const {
  return (address.is_public() && !is_own(address)) || has_rule_for({address.text(), port});
}

bool Policy::lets_dial(const Address& address, std::uint16_t port, const IsOwn& is_own) const {
  return open_ ? lets_name_lead_to(address, port, is_own) : has_rule_for({address.text(), port});
}

}  // namespace berth::egress
