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
  if (!tokens_match(token_of(request), token)) fail(Fault::unauthorized, "unauthorized");
}

std::string token_of(const HttpHead& request) {
  const auto [scheme, given] = cut(request.field("authorization"), ' ');
  if (lower_case(scheme) == "bearer") return std::string(trim(given));
  if (lower_case(request.field("upgrade")) != "websocket") return {};
  for (const std::string_view offer : split(request.field("sec-websocket-protocol").substr(0, 8192), ',')) {
    const auto [kind, rest] = cut(trim(offer), '.');
    if (kind != "bearer") continue;
    std::string encoded(rest);
    std::ranges::replace(encoded, '-', '+');
    std::ranges::replace(encoded, '_', '/');
    return from_base64(encoded).value_or("");
  }
  return {};
}

void refuse_web_pages(const HttpHead& request) {
  if (!request.field("origin").empty()) fail(Fault::forbidden, "requests from web pages are refused");
}

}  // namespace berth
