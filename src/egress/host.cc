#include "egress/host.h"

#include <linux/rtnetlink.h>
#include <netdb.h>
#include <sys/socket.h>

#include <algorithm>

#include "base/fd.h"

namespace berth::egress {

bool is_hosts_own(const Address& address) {
  struct {
    nlmsghdr header;
    rtmsg route;
    rtattr attribute;
    std::array<std::uint8_t, 16> destination;
  } message{};
  const auto raw = address.raw();
  message.attribute = {.rta_len = static_cast<std::uint16_t>(RTA_LENGTH(raw.size())), .rta_type = RTA_DST};
  message.route = {.rtm_family = static_cast<std::uint8_t>(address.is_v4() ? AF_INET : AF_INET6),
                   .rtm_dst_len = static_cast<std::uint8_t>(raw.size() * 8)};
  message.header = {.nlmsg_len = static_cast<std::uint32_t>(NLMSG_LENGTH(sizeof(rtmsg)) + message.attribute.rta_len),
                    .nlmsg_type = RTM_GETROUTE,
                    .nlmsg_flags = NLM_F_REQUEST};
  std::ranges::copy(raw, message.destination.begin());

  thread_local Fd kernel;
  if (!kernel) kernel = Fd(::socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_ROUTE));
  if (::send(kernel.get(), &message, message.header.nlmsg_len, 0) < 0 ||
      ::recv(kernel.get(), &message, sizeof message, 0) < 0) {
    kernel = Fd();
    return true;
  }
  if (message.header.nlmsg_type != NLMSG_ERROR) return message.route.rtm_type != RTN_UNICAST;
  // A host behind a proxy may have no route out.
  return static_cast<const nlmsgerr*>(NLMSG_DATA(&message))->error != -ENETUNREACH;
}

std::vector<Address> look_up(const std::string& name) {
  const addrinfo hints{.ai_socktype = SOCK_STREAM};
  addrinfo* first = nullptr;
  if (::getaddrinfo(name.c_str(), nullptr, &hints, &first) != 0) return {};
  std::vector<Address> addresses;
  for (const addrinfo* entry = first; entry != nullptr; entry = entry->ai_next) {
    std::array<char, NI_MAXHOST> text{};
    ::getnameinfo(entry->ai_addr, entry->ai_addrlen, text.data(), text.size(), nullptr, 0, NI_NUMERICHOST);
    if (const auto address = Address::parse(text.data())) addresses.push_back(*address);
  }
  ::freeaddrinfo(first);
  return addresses;
}

}  // namespace berth::egress
