#include "files/path.h"

#include <algorithm>

#include "base/text.h"

namespace berth::files {

bool is_tree_path(std::string_view path) {
  if (path.size() > longest_path || path.ends_with('/') || path.find('\0') != std::string_view::npos) return false;
  for (size_t depth = 0; !path.empty(); ++depth) {
    const auto [name, rest] = cut(path, '/');
    if (name.empty() || name == "." || name == ".." || depth == deepest_tree) return false;
    path = rest;
  }
  return true;
}

bool in_tree_order(std::string_view first, std::string_view second) {
  const auto [ours, theirs] = std::ranges::mismatch(first, second);
  if (theirs == second.end() || ours == first.end()) return theirs != second.end();
  const auto rank = [](char letter) { return letter == '/' ? 0 : static_cast<unsigned char>(letter); };
  return rank(*ours) < rank(*theirs);
}

bool is_beneath(std::string_view path, std::string_view folder) {
  return path.size() > folder.size() && (folder.empty() || (path[folder.size()] == '/' && path.starts_with(folder)));
}

std::string join_path(std::string_view folder, std::string_view name) {
  std::string path(folder);
  if (!path.empty() && !path.ends_with('/') && !name.empty()) path += '/';
  return path.append(name);
}

std::pair<std::string_view, std::string_view> split_path(std::string_view path) {
  const size_t slash = path.rfind('/');
  if (slash == std::string_view::npos) return {{}, path};
  return {path.substr(0, slash), path.substr(slash + 1)};
}

bool is_git_name(std::string_view name) {
  name = name.substr(0, name.find_last_not_of(". ") + 1);
  return name.size() <= 5 && (lower_case(name) == ".git" || lower_case(name) == "git~1");
}

}  // namespace berth::files
