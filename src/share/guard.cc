#include "share/guard.h"

#include <sys/stat.h>

#include <algorithm>

#include "base/text.h"
#include "files/path.h"

namespace berth::share {
namespace {

using Names = std::span<const std::string_view>;

// As the most lenient file system would read it.
bool is_one_of(std::string_view name, std::initializer_list<std::string_view> known) {
  return std::ranges::count(known, lower_case(name.substr(0, name.find_last_not_of(". ") + 1))) > 0;
}

// A lock becomes the file that it is named after, and a descriptor of it would follow.
bool is_setting(std::string_view name) {
  return is_one_of(
      name, {"config", "config.lock", "config.worktree", "config.worktree.lock", "hooks", "commondir", "gitdir"});
}

// Some file systems fold letters such as U+FB01 and U+017F to ASCII.
bool may_fold(std::string_view name) {
  return std::ranges::any_of(name, [](unsigned char letter) { return letter > 127; });
}

// A submodule's name may have slashes, so any folder here may be a repository.
Guard guard_among_repositories(Names names) {
  for (size_t at = 1; at < names.size(); ++at) {
    if (names[at - 1] == "refs" && is_one_of(names[at], {"heads", "tags", "remotes"})) break;
    if (is_setting(names[at]) || may_fold(names[at])) return Guard::sealed;
  }
  return Guard::holder;
}

// The host's git writes to files anywhere in here, and would follow a symlink to do so.
Guard guard_within_git(Names names) {
  if (names.empty() || is_setting(names.front()) || may_fold(names.front())) return Guard::sealed;
  return is_one_of(names.front(), {"modules", "worktrees"}) ? guard_among_repositories(names.subspan(1))
                                                            : Guard::holder;
}

}  // namespace

Guard guard_of(std::string_view path, const std::function<bool(std::string_view)>& is_guests) {
  const std::vector<std::string_view> names = split(path, '/');
  Guard guard = Guard::none;
  for (size_t at = 0; at < names.size(); ++at) {
    if (!files::is_git_name(names[at]) || is_guests({path.begin(), names[at].end()})) continue;
    guard = std::max(guard, guard_within_git(Names(names).subspan(at + 1)));
  }
  return guard;
}

Guard guard_near_hooks(std::string_view path, std::string_view hooks) {
  const std::string ours = lower_case(path);
  const std::string theirs = lower_case(hooks);
  if (ours == theirs || files::is_beneath(ours, theirs)) return Guard::sealed;
  return files::is_beneath(theirs, ours) ? Guard::holder : Guard::none;
}

std::string_view hooks_path_in(std::string_view config) {
  std::string_view found;
  bool in_core = false;
  for (const std::string_view line : split(config, '\n')) {
    if (trim(line).starts_with('[')) in_core = lower_case(trim(line)).starts_with("[core]");
    const auto [key, rest] = cut(line, '=');
    if (!in_core || lower_case(trim(key)) != "hookspath") continue;
    const std::string_view value = trim(rest);
    found = value.starts_with('"') ? cut(value.substr(1), '"').first : trim(value.substr(0, value.find_first_of("#;")));
  }
  return found;
}

mode_t harmless_permissions(mode_t wanted, mode_t present) {
  // On a folder, setgid only hands down a group, so one that has it may keep it.
  return wanted & (ACCESSPERMS | S_ISVTX | (S_ISDIR(present) ? present & S_ISGID : 0));
}

bool is_harmless(mode_t mode) {
  return (mode & (S_ISUID | S_ISGID)) == 0 && (S_ISREG(mode) || S_ISLNK(mode) || S_ISFIFO(mode) || S_ISSOCK(mode));
}

}  // namespace berth::share
