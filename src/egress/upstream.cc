#include "egress/upstream.h"

#include <algorithm>
#include <boost/url/parse.hpp>
#include <boost/url/url_view.hpp>

#include "base/error.h"
#include "base/process.h"
#include "base/text.h"
#include "net/base64.h"

namespace berth::egress {
namespace {

std::optional<Upstream::Proxy> proxy_in(const Upstream::Variables& variables, const std::string& name) {
  const auto found = variables.find(name);
  if (found == variables.end()) return std::nullopt;
  const std::string text = found->second.find("://") == std::string::npos ? "http://" + found->second : found->second;
  const auto url = boost::urls::parse_uri(text);
  auto place = url && url->scheme() == "http" ? Place::parse(std::string(url->encoded_host_and_port())) : std::nullopt;
  // Without its value, which may hold a password.
  if (!place)
    fail(Fault::invalid, "the daemon's {} must be like http://HOST:PORT for a sandbox to have a network", name);
  if (place->port == 0) place->port = 80;
  return Upstream::Proxy{*place, url->has_userinfo() ? "Basic " + to_base64(url->user() + ":" + url->password()) : ""};
}

// An item of no_proxy: *, a domain, an address or a range.
bool covers(std::string_view item, const Place& place) {
  if (item == "*") return true;
  const auto [text, bits] = cut(item.substr(std::min(item.find_first_not_of("*."), item.size())), '/');
  const auto exception = Place::parse(text);
  if (!exception || (exception->port != 0 && exception->port != place.port)) return false;
  const auto network = Address::parse(exception->host);
  const auto address = Address::parse(place.host);
  if (!network) return ("." + place.host).ends_with("." + exception->host);
  const int length = parse_number<std::uint8_t>(bits).value_or(128) + (network->is_v4() ? 96 : 0);
  return address && address->is_within(*network, std::min(length, 128));
}

}  // namespace

Upstream::Variables Upstream::variables_here() {
  Variables variables;
  for (const char* name : {"HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "no_proxy"}) {
    if (auto value = environment_variable(name)) variables[lower_case(name)] = std::move(*value);
  }
  return variables;
}

Upstream::Upstream(const Variables& variables)
    : for_plain_(proxy_in(variables, "http_proxy")),
      for_tunnels_(proxy_in(variables, "https_proxy")),
      exceptions_(variables.contains("no_proxy") ? variables.at("no_proxy") : "") {}

std::optional<Upstream::Proxy> Upstream::proxy_for(const Place& place, bool is_tunnel) const {
  if (std::ranges::any_of(split(exceptions_, ','), [&](auto item) { return covers(trim(item), place); }))
    return std::nullopt;
  return is_tunnel ? for_tunnels_ : for_plain_;
}

}  // namespace berth::egress
