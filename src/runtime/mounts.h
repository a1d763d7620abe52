#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/fd.h"
#include "protocol/daemon_messages.h"
#include "share/transport.h"

// Each mount has a helper: a jailed process that serves the folder as its owner. It ends with the machine, and needs
// no daemon.
namespace berth {

inline constexpr std::string_view mount_helper_word = "mount-helper";

// With the host's real paths, and each after any that it lies within. Fails with Fault::invalid.
std::vector<Mount> checked_mounts(std::vector<Mount> mounts, const std::string& berth_home);

// Gives a socket to each one's helper. That is the stream itself, or takes the device once it is mounted. Blocks.
std::vector<Fd> start_mount_helpers(std::span<const Mount> mounts, share::Carrier carrier);

// berthd's main in that helper, given what follows the word.
int run_mount_helper(std::span<const std::string> arguments);

}  // namespace berth
