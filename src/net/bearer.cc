#include "net/bearer.h"

#include <algorithm>

#include "base/file.h"
#include "base/text.h"
#include "net/base64.h"

namespace berth {

std::string read_token_file(const std::string& path) {
  std::string token(trim(without_byte_order_mark(read_file(path, 4096))));
  if (token.size() < 16 || !std::ranges::all_of(token, [](char c) { return c > ' ' && c < '\x7f'; })) {
    fail(Fault::invalid, "{} must hold one token of 16 or more ASCII characters, without spaces", path);
  }
  return token;
}

bool tokens_match(std::string_view given, std::string_view expected) {
  if (expected.empty() || given.size() != expected.size()) return false;
  volatile int difference = 0;
  for (size_t index = 0; index < given.size(); ++index) difference = difference | (given[index] ^ expected[index]);
  return difference == 0;
}

void require_bearer(const HttpHead& request, std::string_view token) {
  const auto [scheme, given] = cut(request.field("authorization"), ' ');
  if (lower_case(scheme) != "bearer" || !tokens_match(trim(given), token)) fail(Fault::unauthorized, "unauthorized");
}

bool offers_token_as_subprotocol(const HttpHead& request, std::string_view token) {
  const std::string_view offers = request.field("sec-websocket-protocol");
  if (offers.empty()) return false;
  std::string expected = "bearer." + to_base64(token);
  std::ranges::replace(expected, '+', '-');
  std::ranges::replace(expected, '/', '_');
  std::erase(expected, '=');
  return std::ranges::any_of(split(offers, ','), [&](auto offer) { return tokens_match(trim(offer), expected); });
}

void refuse_web_pages(const HttpHead& request) {
  if (!request.field("origin").empty()) fail(Fault::forbidden, "requests from web pages are refused");
}

}  // namespace berth
