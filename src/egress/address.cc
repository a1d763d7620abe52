#include "egress/address.h"

#include <arpa/inet.h>

#include <algorithm>
#include <vector>

namespace berth::egress {

std::optional<Address> Address::parse(const std::string& text) {
  std::array<std::uint8_t, 16> raw{};
  if (::inet_pton(AF_INET, text.c_str(), raw.data()) == 1) return of(std::span(raw).first(4));
  if (::inet_pton(AF_INET6, text.c_str(), raw.data()) == 1) return of(raw);
  return std::nullopt;
}

Address Address::of(std::span<const std::uint8_t> raw) {
  Address address;
  address.bytes[10] = address.bytes[11] = 0xff;
  std::ranges::copy_backward(raw, address.bytes.end());
  return address;
}

std::string Address::text() const {
  std::array<char, INET6_ADDRSTRLEN> text{};
  return ::inet_ntop(is_v4() ? AF_INET : AF_INET6, raw().data(), text.data(), text.size());
}

bool Address::is_within(const Address& network, int bits) const {
  const int whole = bits / 8;
  return std::equal(bytes.begin(), bytes.begin() + whole, network.bytes.begin()) &&
         (bits % 8 == 0 || (bytes.at(whole) ^ network.bytes.at(whole)) >> (8 - bits % 8) == 0);
}

bool Address::is_public() const {
  const auto range = [](const char* text, int bits) {
    const Address network = parse(text).value();
    return std::pair(network, network.is_v4() ? 96 + bits : bits);
  };
  // Clouds keep their metadata in the link-local range, at 100.100.100.200, at 192.0.0.192, and Azure at 168.63.129.16.
  // Teredo and 6to4 lead on to any address of IPv4.
  static const std::vector blocked{range("0.0.0.0", 8),     range("10.0.0.0", 8),       range("100.64.0.0", 10),
                                   range("127.0.0.0", 8),   range("168.63.129.16", 32), range("169.254.0.0", 16),
                                   range("172.16.0.0", 12), range("192.0.0.0", 24),     range("192.168.0.0", 16),
                                   range("198.18.0.0", 15), range("224.0.0.0", 3),      range("2001::", 32),
                                   range("2002::", 16)};
  static const std::vector global{range("0.0.0.0", 0), range("2000::", 3)};
  static const auto nat64 = range("64:ff9b::", 96);
  const auto holds = [this](const auto& entry) { return is_within(entry.first, entry.second); };
  if (holds(nat64)) return of(std::span(bytes).last(4)).is_public();
  return std::ranges::any_of(global, holds) && std::ranges::none_of(blocked, holds);
}

}  // namespace berth::egress
