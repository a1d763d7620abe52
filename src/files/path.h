#pragma once

#include <string>
#include <string_view>
#include <utility>

// Paths within a tree: names joined by single slashes, with any other bytes in them. The root is "".
namespace berth::files {

inline constexpr size_t longest_path = size_t{64} << 10;
inline constexpr size_t deepest_tree = 4096;

// False if it could leave the tree, or is beyond the limits.
bool is_tree_path(std::string_view path);

// The order of a walk: by name, with each folder just before all that is in it.
bool in_tree_order(std::string_view first, std::string_view second);

bool is_beneath(std::string_view path, std::string_view folder);
std::string join_path(std::string_view folder, std::string_view name);
// The folder and the name.
std::pair<std::string_view, std::string_view> split_path(std::string_view path);

// Also the spellings that a file system of macOS or Windows takes for it.
bool is_git_name(std::string_view name);

}  // namespace berth::files
