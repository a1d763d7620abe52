#pragma once

#include <string>

// The built-in image: the host's /usr, over a small root folder that is made up for it.
namespace berth::host_image {

inline constexpr std::string_view name = "host";
inline constexpr std::string_view working_folder = "/work";
inline constexpr std::string_view not_found_hint =
    "the host image has the programs in the host's /usr, but not tools installed in a home folder";

// Changes when something on the host changes that `build` copies or mirrors. Costs a few calls of stat.
std::string fingerprint();

// Makes two folders in `layer`: root/, and local/ to lay over /usr/local. Call it as the guest's root, so that it
// copies only what the guest may read. Without `second_user`, root is the only account.
void build(const std::string& layer, bool second_user);

}  // namespace berth::host_image
