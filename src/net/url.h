#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace berth {

// For one segment of a path, or one name or value of a query.
std::string percent_encode(std::string_view text);

// Fails on a malformed escape.
std::string percent_decode(std::string_view text);

// HOST[:PORT], as in a URL or a Host header.
struct Authority {
  // Nothing if it is malformed.
  static std::optional<Authority> parse(std::string_view text);

  // By the text alone: localhost, or such an address.
  [[nodiscard]] bool is_loopback() const;
  [[nodiscard]] bool is_numeric() const;

  std::string host;  // In lower case, and without brackets.
  std::optional<std::uint16_t> port;
};

// A form-encoded query, in order. It is decoded as it is asked, since a stranger's may hold half a million pairs.
class Query {
 public:
  Query() = default;
  explicit Query(std::string_view encoded);

  // The first value of that name, or empty.
  [[nodiscard]] std::string get(std::string_view name) const;
  [[nodiscard]] std::vector<std::string> all(std::string_view name) const;
  [[nodiscard]] bool is_true(std::string_view name) const;

 private:
  [[nodiscard]] std::vector<std::string> find(std::string_view name, size_t most) const;

  std::string encoded_;
};

}  // namespace berth
