#pragma once

#include <string_view>

// The network that every sandbox has to itself. Calls block.
namespace berth {

namespace guest_network {
inline constexpr std::string_view interface = "eth0";
inline constexpr const char* network = "10.0.2.0";
inline constexpr const char* mask = "255.255.255.0";
inline constexpr const char* gateway = "10.0.2.2";
inline constexpr const char* resolver = "10.0.2.3";
inline constexpr const char* proxy = "10.0.2.4";
inline constexpr const char* guest = "10.0.2.15";
inline constexpr int proxy_port = 3128;
// Its frames never meet a wire, and each costs a system call.
inline constexpr int mtu = 65520;
}  // namespace guest_network

void raise_interface(std::string_view name);
// Its address, and the route out.
void configure_guest_interface();
// In /etc/resolv.conf. A failure is only logged, since a full disk must not keep a machine from starting.
void name_the_resolver();

}  // namespace berth
