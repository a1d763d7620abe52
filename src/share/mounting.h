#pragma once

#include <string>

#include "base/fd.h"

// The guest's end of a shared folder. Calls block.
namespace berth::share {

inline constexpr const char* fuse_device = "/dev/fuse";
inline constexpr size_t most_mounts = 16;

// In a VM, the serial port of the first mount. The others follow.
inline constexpr size_t first_port = 2;

// Mounts the open device at `path`, which is resolved within `root`, and made if it is missing.
void mount_in(int root, const std::string& path, int device);

// Tells the server whom to show as the owner of all its files. Only the first call counts.
void show_as_owned_by(const std::string& path, uid_t user, gid_t group);

}  // namespace berth::share
