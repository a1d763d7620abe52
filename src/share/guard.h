#pragma once

#include <sys/types.h>

#include <cstdint>
#include <functional>
#include <string_view>

// What a guest may not do to a shared folder. No I/O. Paths are as in files/path.h.
namespace berth::share {

enum class Guard : std::uint8_t {
  none,
  holder,  // It may lead to something sealed, so it takes no symlink, and no folder is moved to or from it.
  sealed,  // It cannot be made, changed, linked, moved or removed.
};

// Seals all by which a repository tells git to run programs. `is_guests` is asked about the path of each .git.
Guard guard_of(std::string_view path, const std::function<bool(std::string_view)>& is_guests);

// The same, for a folder of hooks that lies outside .git.
Guard guard_near_hooks(std::string_view path, std::string_view hooks);

// The value of core.hooksPath in the text of a git config; empty if there is none.
std::string_view hooks_path_in(std::string_view config);

// The permissions that a file gets when `wanted` is asked for. `present` is its mode, with its type.
mode_t harmless_permissions(mode_t wanted, mode_t present = 0);

// Whether a guest may give a name to a file of this type and these permissions.
bool is_harmless(mode_t mode);

}  // namespace berth::share
