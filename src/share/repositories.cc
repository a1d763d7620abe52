#include "share/repositories.h"

#include <fcntl.h>

#include <algorithm>
#include <filesystem>

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "files/folder.h"
#include "files/path.h"

namespace berth::share {
namespace {

bool names_git(std::string_view path) { return files::is_git_name(files::split_path(path).second); }

// A guest can use up our descriptors, which must not hide a file from the guard.
Fd unless_missing(Fd file) {
  if (!file && errno != ENOENT && errno != ENOTDIR && errno != ELOOP && errno != EACCES) refuse(errno);
  return file;
}

}  // namespace

bool Repositories::is_guests(const std::string& git) const {
  if (of_guest_.empty()) return false;
  const Fd file = files::open_beneath(root_, git, O_PATH | O_NOFOLLOW);
  return file && std::ranges::count(of_guest_, Identity(status_of(file.get())), &Pinned::identity) > 0;
}

bool Repositories::is_hosts(const std::string& git) const {
  return unless_missing(files::open_beneath(root_, git, O_PATH | O_NOFOLLOW)) && !is_guests(git);
}

// Only for the repository at the top, since this is asked before each change.
void Repositories::find_hooks() {
  std::string stamp;
  for (const char* path : {".git/config", ".git/hooks"}) {
    Status status{};
    ::fstatat(root_, path, &status, AT_SYMLINK_NOFOLLOW);
    stamp += fmt::format("{} {} {}.{} ", status.st_ino, status.st_size, status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
  }
  if (stamp == hooks_stamp_) return;
  hooks_stamp_.clear();
  hooks_.clear();
  const auto add = [&](const std::filesystem::path& path) {
    std::string within = (host_path_ / path / "").lexically_normal().parent_path().lexically_relative(host_path_);
    if (!within.empty() && files::is_tree_path(within)) hooks_.push_back(std::move(within));
  };
  if (is_hosts(".git")) {
    const Fd config = unless_missing(Fd(::openat(root_, ".git/config", O_RDONLY | O_NONBLOCK | O_CLOEXEC)));
    if (config) add(hooks_path_in(read_up_to(config.get(), small_file_limit)));
    for (const char* name : {"/.git/config", "/.git/hooks"}) {
      std::error_code no_link;
      const auto target = std::filesystem::read_symlink(path_to(root_) + name, no_link);
      if (!no_link) add(".git" / target);
    }
  }
  hooks_stamp_ = stamp;
}

Guard Repositories::guard(const std::string& path, std::string_view new_git) {
  // With its .git spoilt, a work tree that had a HEAD would pass for a bare repository, with any config.
  const auto [folder, name] = files::split_path(path);
  const char* git_beside = name == "HEAD" ? ".git" : ".GIT";  // Another spelling counts only where case does not.
  if (lower_case(name) == "head" && is_hosts(files::join_path(folder, git_beside))) return Guard::sealed;

  // The shared folder may itself lie within a .git.
  Guard strictest = guard_of(files::join_path(host_path_, path), [&](std::string_view git) {
    if (git.size() <= host_path_.size()) return false;
    git.remove_prefix(host_path_.size() + 1);
    return git == new_git || is_guests(std::string(git));
  });
  find_hooks();
  for (const std::string& hooks : hooks_) strictest = std::max(strictest, guard_near_hooks(path, hooks));
  return strictest;
}

Guard Repositories::guard(const std::string& path) { return guard(path, {}); }

Guard Repositories::guard_of_new(const std::string& path) {
  if (!names_git(path)) return guard(path);
  std::erase_if(of_guest_, [](const Pinned& git) { return status_of(git.file.get()).st_nlink == 0; });
  if (of_guest_.size() >= most_of_guest) refuse(EDQUOT);
  return guard(path, path);
}

void Repositories::note_made(const std::string& path) {
  if (!names_git(path)) return;
  Fd file = must(files::open_beneath(root_, path, O_PATH | O_NOFOLLOW));
  const Identity identity(status_of(file.get()));
  of_guest_.push_back({std::move(file), identity});
}

void Repositories::require_none_in(const std::string& folder) const {
  std::vector<std::string> folders{folder};
  for (size_t found = 0; !folders.empty();) {
    const std::string path = std::move(folders.back());
    folders.pop_back();
    const Fd listed = must(files::open_beneath(root_, path, O_RDONLY | O_DIRECTORY));
    for (const files::Name& name : files::names_in(listed.get(), path)) {
      if (files::is_git_name(name.text) && !is_guests(files::join_path(path, name.text))) refuse(EROFS);
      const bool is_folder =
          name.type == DT_UNKNOWN ? S_ISDIR(status_of(listed.get(), name.text.c_str()).st_mode) : name.type == DT_DIR;
      if (!is_folder) continue;
      if (++found > most_folders_searched) refuse(EXDEV);  // Which has mv copy it instead.
      folders.push_back(files::join_path(path, name.text));
    }
  }
}

}  // namespace berth::share
