#include "net/url.h"

#include <boost/url/encode.hpp>
#include <boost/url/pct_string_view.hpp>
#include <boost/url/rfc/unreserved_chars.hpp>

#include "base/error.h"
#include "base/text.h"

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

Query::Query(std::string_view encoded) {
  const urls::encoding_opts plus_is_space(true);
  for (const std::string_view pair : split(encoded, '&')) {
    const auto [name, value] = cut(pair, '=');
    pairs_.emplace_back(decode(name, plus_is_space), decode(value, plus_is_space));
  }
}

std::string Query::get(std::string_view name) const {
  for (const auto& [key, value] : pairs_) {
    if (key == name) return value;
  }
  return {};
}

std::vector<std::string> Query::all(std::string_view name) const {
  std::vector<std::string> values;
  for (const auto& [key, value] : pairs_) {
    if (key == name) values.push_back(value);
  }
  return values;
}

bool Query::is_true(std::string_view name) const {
  const std::string value = get(name);
  return value == "true" || value == "1";
}

}  // namespace berth
