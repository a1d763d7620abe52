#include "net/url.h"

#include <arpa/inet.h>

#include <boost/url/encode.hpp>
#include <boost/url/pct_string_view.hpp>
#include <boost/url/rfc/unreserved_chars.hpp>

#include "base/error.h"
#include "base/text.h"
#include "net/socket.h"

namespace berth {
namespace {

namespace urls = boost::urls;

std::string decode(std::string_view text, urls::encoding_opts options) {
  const auto checked = urls::make_pct_string_view(text);
  if (!checked) fail(Fault::invalid, "the URL has a malformed % escape; write a % itself as %25");
  return checked->decode(options);
}

}  // namespace

std::string percent_encode(std::string_view text) { return urls::encode(text, urls::unreserved_chars); }

std::string percent_decode(std::string_view text) { return decode(text, {}); }

std::optional<Authority> Authority::parse(std::string_view text) {
  const bool bracketed = text.starts_with('[');
  const size_t end = bracketed ? text.find(']') : std::min(text.find(':'), text.size());
  if (end == std::string_view::npos) return std::nullopt;
  Authority authority{lower_case(bracketed ? text.substr(1, end - 1) : text.substr(0, end))};
  const std::string_view rest = text.substr(bracketed ? end + 1 : end);
  if (rest.starts_with(':')) authority.port = parse_number<std::uint16_t>(rest.substr(1));
  const bool is_plain =
      authority.host.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789.-_:") == std::string::npos;
  if (!is_plain || authority.host.empty() || authority.host.starts_with('.') || (!rest.empty() && !authority.port))
    return std::nullopt;
  return authority;
}

bool Authority::is_numeric() const {
  in6_addr address{};
  return ::inet_pton(AF_INET, host.c_str(), &address) == 1 || ::inet_pton(AF_INET6, host.c_str(), &address) == 1;
}

bool Authority::is_loopback() const { return host == "localhost" || (is_numeric() && TcpAddress{host}.is_loopback()); }

Query::Query(std::string_view encoded) : encoded_(encoded) { percent_decode(encoded); }

std::vector<std::string> Query::find(std::string_view name, size_t most) const {
  const urls::encoding_opts plus_is_space(true);
  std::vector<std::string> values;
  for (std::string_view rest = encoded_; !rest.empty() && values.size() < most; rest = cut(rest, '&').second) {
    const auto [key, value] = cut(cut(rest, '&').first, '=');
    if (decode(key, plus_is_space) == name) values.push_back(decode(value, plus_is_space));
  }
  return values;
}

std::string Query::get(std::string_view name) const { return join(find(name, 1), ""); }

std::vector<std::string> Query::all(std::string_view name) const { return find(name, SIZE_MAX); }

bool Query::is_true(std::string_view name) const {
  const std::string value = get(name);
  return value == "true" || value == "1";
}

}  // namespace berth
