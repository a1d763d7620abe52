#pragma once

#include "base/process.h"
#include "runtime/runtime.h"

// Each machine with a network has a helper: a jailed process that turns its frames into sockets of the host, as far as
// its policy allows. The helper ends with the machine, and needs no daemon.
namespace berth {

inline constexpr std::string_view network_helper_word = "network-helper";
inline constexpr const char* tun_device = "/dev/net/tun";

// Empty if there is none.
std::string obstacle_to_any_network();

// Whether the machine's commands should be pointed to the helper's proxy.
bool needs_proxy(const NetworkSpec& network);

// Calls block.
class NetworkStart {
 public:
  // `machine` is a pidfd. Without `frames`, a card is made in that process's namespace.
  NetworkStart(const NetworkSpec& network, std::string folder, int machine, int frames = -1);
  // Returns when the card is there.
  void finish();

 private:
  std::string folder_;
  Child helper_;
};

// What the helper has refused.
std::string read_network_log(const std::string& folder);

// berthd's main in that helper.
int run_network_helper();

}  // namespace berth
