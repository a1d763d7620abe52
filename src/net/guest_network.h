#pragma once

#include <string_view>

// The network that every sandbox has to itself. Calls block.
namespace berth {

// The range is reserved and out of use, so it hides no host that a user may want to allow.
namespace guest_network {
inline constexpr std::string_view interface = "eth0";
inline constexpr const char* network = "192.88.99.0";
inline constexpr const char* mask = "255.255.255.0";
inline constexpr const char* gateway = "192.88.99.2";
inline constexpr const char* resolver = "192.88.99.3";
inline constexpr const char* proxy = "192.88.99.4";
inline constexpr const char* guest = "192.88.99.15";
inline constexpr int proxy_port = 3128;
// Each frame costs a system call, so they are large. But libslirp announces room in its window of 64 KiB only when that
// has grown by two segments, and a sender stalls if less than one is left, so three must fit.
inline constexpr int mtu = 21000;
}  // namespace guest_network

void raise_interface(std::string_view name);
// Its address, and the route out.
void configure_guest_interface();
// In /etc/resolv.conf. A failure is only logged, since a full disk must not keep a machine from starting.
void name_the_resolver();

}  // namespace berth
