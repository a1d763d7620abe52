#include "egress/frames.h"

#include <netinet/in.h>

#include <boost/endian/conversion.hpp>

#include "base/error.h"
#include "net/guest_network.h"

namespace berth::egress {
namespace {

using boost::endian::load_big_u16;
using boost::endian::store_big_u16;

constexpr size_t ethernet_size = 14;
constexpr size_t ip_size = 20;
constexpr size_t icmp_size = 8;
constexpr std::uint16_t type_ipv4 = 0x0800;
constexpr std::uint16_t type_arp = 0x0806;
constexpr std::uint8_t ipv4_without_options = 0x45;
constexpr std::uint16_t dns_port = 53;

void store_checksum(std::span<std::uint8_t> bytes, size_t at) {
  std::uint32_t sum = 0;
  for (size_t index = 0; index + 1 < bytes.size(); index += 2) sum += load_big_u16(&bytes[index]);
  while (sum > 0xffff) sum = (sum & 0xffff) + (sum >> 16);
  store_big_u16(&bytes[at], ~sum);
}

// ICMP's "administratively prohibited", so that the sender fails at once.
std::vector<std::uint8_t> prohibition_of(Bytes frame) {
  static const Address gateway = Address::parse(guest_network::gateway).value();
  const Bytes quoted = frame.subspan(ethernet_size, ip_size + 8);
  const auto size = static_cast<std::uint8_t>(ip_size + icmp_size + quoted.size());
  const auto ip = std::to_array<std::uint8_t>({ipv4_without_options, 0, 0, size, 0, 0, 0, 0, 64, IPPROTO_ICMP, 0, 0});
  const std::array<std::uint8_t, icmp_size> icmp{3, 13};
  std::vector<std::uint8_t> reply;
  for (const Bytes part : {frame.subspan(6, 6), frame.first(6), frame.subspan(12, 2), Bytes(ip), gateway.raw(),
                           quoted.subspan(12, 4), Bytes(icmp), quoted})
    reply.insert(reply.end(), part.begin(), part.end());
  store_checksum(std::span(reply).subspan(ethernet_size, ip_size), 10);
  store_checksum(std::span(reply).subspan(ethernet_size + ip_size), 2);
  return reply;
}

}  // namespace

Judgement judge_frame(Bytes frame, const Policy& policy, const IsOwn& is_own) {
  if (frame.size() < ethernet_size + ip_size + 8) return {};
  if (load_big_u16(&frame[12]) != type_ipv4) return {.passes = load_big_u16(&frame[12]) == type_arp};
  const Bytes packet = frame.subspan(ethernet_size);
  const std::uint8_t protocol = packet[9];
  const bool has_ports = protocol == IPPROTO_TCP || protocol == IPPROTO_UDP;
  if (packet[0] != ipv4_without_options || (!has_ports && protocol != IPPROTO_ICMP)) return {};

  // A later fragment could overwrite the first one's port, so a fragment counts as having none.
  const bool is_fragment = (load_big_u16(&packet[6]) & 0x3fff) != 0;
  const std::uint16_t port = has_ports && !is_fragment ? load_big_u16(&packet[ip_size + 2]) : 0;
  const Address to = Address::of(packet.subspan(16, 4));

  // The stack takes any other address of the guest's own network for the host's loopback.
  static const Address network = Address::parse(guest_network::network).value();
  static const Address resolver = Address::parse(guest_network::resolver).value();
  static const Address proxy = Address::parse(guest_network::proxy).value();
  const bool is_local = to.is_within(network, 120);
  const bool is_lookup = to == resolver && port == dns_port;
  if (to == proxy && protocol == IPPROTO_TCP && port == guest_network::proxy_port) return {.passes = true};
  if (is_lookup && policy.is_open()) return {.passes = true};

  // Only a SYN makes the stack dial, so the rest of a connection is spared the question to the kernel.
  constexpr size_t tcp_flags = ip_size + 13;
  const bool goes_on =
      protocol == IPPROTO_TCP && !is_fragment && packet.size() > tcp_flags && (packet[tcp_flags] & 2) == 0;
  static const IsOwn asked_before = [](const Address&) { return false; };
  if (!is_local && policy.lets_dial(to, port, goes_on ? asked_before : is_own)) return {.passes = true};

  if (to.is_within("224.0.0.0", 99)) return {};
  const std::string place = Place{to.text(), port}.text();
  return {.refusal = is_lookup          ? "to look up a name: only programs that use $https_proxy reach what is allowed"
                     : is_local         ? place + ": that stands for the host"
                     : policy.is_open() ? place + ": it is private or the host's; to reach it, add --allow " + place
                                        : place + ": it is not allowed; to reach it, add --allow " + place,
          .reply = prohibition_of(frame)};
}

Judgement UdpPorts::judge(Bytes frame, Time now) {
  constexpr Duration kept = std::chrono::seconds(241);
  const Bytes packet = frame.subspan(ethernet_size);
  const bool is_later_fragment = (load_big_u16(&packet[6]) & 0x1fff) != 0;
  // The socket of a lookup goes 10 s after its answer.
  if (load_big_u16(&frame[12]) != type_ipv4 || packet[9] != IPPROTO_UDP || is_later_fragment ||
      load_big_u16(&packet[ip_size + 2]) == dns_port)
    return {.passes = true};
  if (last_used_.size() >= most && now - swept_ > std::chrono::seconds(1)) {
    std::erase_if(last_used_, [&](const auto& port) { return now - port.second > kept; });
    swept_ = now;
  }
  const std::uint16_t port = load_big_u16(&packet[ip_size]);
  if (last_used_.size() >= most && !last_used_.contains(port))
    return {.refusal = fmt::format("UDP from a new port: {} have sent within 4 minutes", most),
            .reply = prohibition_of(frame)};
  last_used_[port] = now;
  return {.passes = true};
}

}  // namespace berth::egress
