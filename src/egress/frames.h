#pragma once

#include <map>
#include <string>

#include "base/time.h"
#include "egress/policy.h"

// Judging the Ethernet frames that a guest sends. No I/O.
namespace berth::egress {

using Bytes = std::span<const std::uint8_t>;

struct Judgement {
  bool passes = false;
  // If it does not pass, and the sender is owed a reason:
  std::string refusal;
  std::vector<std::uint8_t> reply;
};

// Only ARP and IPv4 pass, and that only to the resolver, the proxy, and what the policy lets it dial.
Judgement judge_frame(Bytes frame, const Policy& policy, const IsOwn& is_own);

// The stack keeps a socket for 4 minutes for each port that has sent UDP, since it cannot see the guest close its own.
// This keeps those from using up the sockets for TCP and for looking up names.
class UdpPorts {
 public:
  static constexpr size_t most = 4096;

  // For a frame that has passed.
  Judgement judge(Bytes frame, Time now);

 private:
  std::map<std::uint16_t, Time> last_used_;
  Time swept_;
};

}  // namespace berth::egress
