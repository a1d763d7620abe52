#pragma once

#include <string>
#include <vector>

// Names of images, and the command lines of the programs that fetch and build them. No I/O.
namespace berth {

inline constexpr std::string_view debian_image = "debian";

// Without a needless ":latest". Fails unless it has the form of an OCI reference.
std::string image_name(std::string_view text);

// Each leaves an OCI layout, or a tar of a root file system, at `path`.
std::vector<std::string> pull_command(const std::string& reference, const std::string& path);
std::vector<std::string> debian_command(const std::vector<std::string>& packages, const std::string& mirror,
                                        const std::string& path);

}  // namespace berth
