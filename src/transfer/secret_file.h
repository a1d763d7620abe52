#pragma once

#include <string>
#include <string_view>

#include "files/placing.h"

namespace berth {

// Puts a secret at an absolute path without letting it reach a disk: if the path is on one, it becomes a symlink to a
// file in `secrets_folder`. It runs as root, and so follows no symlink that a user of the guest may have laid.
void write_secret(const std::string& path, const std::string& name, std::string_view value, std::uint16_t mode,
                  files::Owner owner);

}  // namespace berth
