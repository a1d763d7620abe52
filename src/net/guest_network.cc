#include "net/guest_network.h"

#include <arpa/inet.h>
#include <net/if.h>
#include <net/route.h>
#include <sys/ioctl.h>

#include <bit>

#include "base/error.h"
#include "base/fd.h"
#include "base/file.h"
#include "base/log.h"

namespace berth {
namespace {

sockaddr address_of(const char* text) {
  return std::bit_cast<sockaddr>(sockaddr_in{.sin_family = AF_INET, .sin_addr = {::inet_addr(text)}});
}

void control(unsigned long operation, void* request) {
  check(::ioctl(Fd(::socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0)).get(), operation, request),
        "cannot set up the network");
}

ifreq request_for(std::string_view name) {
  ifreq request{};
  name.copy(std::data(request.ifr_name), IFNAMSIZ - 1);
  return request;
}

}  // namespace

void raise_interface(std::string_view name) {
  ifreq request = request_for(name);
  control(SIOCGIFFLAGS, &request);
  request.ifr_flags |= IFF_UP;
  control(SIOCSIFFLAGS, &request);
}

void configure_guest_interface() {
  ifreq request = request_for(guest_network::interface);
  request.ifr_mtu = guest_network::mtu;
  control(SIOCSIFMTU, &request);
  request.ifr_addr = address_of(guest_network::guest);
  control(SIOCSIFADDR, &request);
  request.ifr_addr = address_of(guest_network::mask);
  control(SIOCSIFNETMASK, &request);
  raise_interface(guest_network::interface);
  rtentry route{.rt_dst = address_of("0.0.0.0"),
                .rt_gateway = address_of(guest_network::gateway),
                .rt_genmask = address_of("0.0.0.0"),
                .rt_flags = RTF_UP | RTF_GATEWAY};
  control(SIOCADDRT, &route);
}

void name_the_resolver() try {
  const std::string path = "/etc/resolv.conf";
  const std::string settings = fmt::format("nameserver {}\n", guest_network::resolver);
  if (try_read_file(path) == settings) return;
  ::unlink(path.c_str());  // An image may have a link there, to a service that does not run.
  write_file(path, settings);
} catch (const std::exception& error) {
  log::error("cannot name the resolver", {{"error", error.what()}});
}

}  // namespace berth
