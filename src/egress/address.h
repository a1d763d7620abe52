#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace berth::egress {

// An IP address. One of IPv4 is held as ::ffff:a.b.c.d, so that both ways to write it are the same.
struct Address {
  static std::optional<Address> parse(const std::string& text);
  // Of 4 bytes, or 16.
  static Address of(std::span<const std::uint8_t> raw);

  [[nodiscard]] bool is_v4() const { return is_within("::ffff:0:0", 96); }
  [[nodiscard]] std::span<const std::uint8_t> raw() const { return std::span(bytes).subspan(is_v4() ? 12 : 0); }
  [[nodiscard]] std::string text() const;
  [[nodiscard]] bool is_within(const Address& network, int bits) const;
  [[nodiscard]] bool is_within(const char* network, int bits) const { return is_within(parse(network).value(), bits); }
  // Whether it is on the internet, and not private, link-local, for metadata or for many at once.
  [[nodiscard]] bool is_public() const;

  bool operator==(const Address&) const = default;

  std::array<std::uint8_t, 16> bytes{};
};

}  // namespace berth::egress
