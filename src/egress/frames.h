#pragma once

#include <string>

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

}  // namespace berth::egress
