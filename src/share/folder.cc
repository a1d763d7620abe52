#include "share/folder.h"

#include <fcntl.h>
#include <sys/xattr.h>

#include <algorithm>
#include <cstdio>

#include "files/folder.h"
#include "files/path.h"

namespace berth::share {
namespace {

// O_APPEND is not among them, since a mapped page is written through any handle. Each write says whether it appends.
constexpr int flags_passed_on = O_ACCMODE | O_TRUNC;

constexpr size_t most_pinned = 256;

bool writes(int flags) { return (flags & flags_passed_on) != O_RDONLY; }

// A second change within one tick of the file system's clock would leave the time as it is. FAT's tick is 2 s.
std::optional<std::int64_t> reliable_change_time(const Status& status) {
  if (status.st_ctim.tv_sec >= unix_ms() / 1000 - 2) return std::nullopt;
  return status.st_ctim.tv_sec * 1'000'000'000 + status.st_ctim.tv_nsec;
}

}  // namespace

SharedFolder::SharedFolder(Fd root, std::string host_path, bool read_only)
    : root_(std::move(root)),
      read_only_(read_only),
      nodes_(Identity(status_of(root_.get()))),
      repositories_(root_.get(), std::move(host_path)) {}

SharedFolder::Located SharedFolder::locate(NodeId id) {
  const Node& node = nodes_.at(id);
  if (auto path = nodes_.path_of(id)) {
    if (Fd file = path->empty() ? duplicate(root()) : files::open_beneath(root(), *path, O_PATH | O_NOFOLLOW)) {
      const Status status = status_of(file.get());
      if (Identity(status) == node.identity) return {std::move(file), status, std::move(path)};
    } else if (errno != ENOENT && errno != ENOTDIR && errno != ELOOP && node.open.empty()) {
      refuse(errno);
    }
  }
  return locate_without_name(id);
}

SharedFolder::Located SharedFolder::locate_without_name(NodeId id) {
  const Node& node = nodes_.at(id);
  const auto pinned = std::ranges::find(pinned_, id, &Handle::node);
  const int file = !node.open.empty() ? node.open.front() : pinned != pinned_.end() ? pinned->file.get() : -1;
  // The kernel may have come to a folder by a name that it has cached, and must then look again.
  if (file >= 0 && (!S_ISDIR(node.identity.type) || !node.place)) return {duplicate(file), status_of(file)};
  contended_until_ = after(std::chrono::seconds(1));
  refuse(ESTALE);
}

SharedFolder::Entry SharedFolder::locate(const Place& place) {
  Located folder = locate(place.first);
  if (!folder.path) refuse(ESTALE);
  if (!S_ISDIR(folder.status.st_mode)) refuse(ENOTDIR);
  return {std::move(folder.file), files::join_path(*folder.path, place.second)};
}

void SharedFolder::require_allowed(Guard guard, mode_t type) const {
  if (read_only_ || guard == Guard::sealed || (guard == Guard::holder && !S_ISREG(type))) refuse(EROFS);
}

void SharedFolder::require_changeable(NodeId id, const Located& file) {
  if (file.path) return require_allowed(repositories_.guard(*file.path));
  // Where it is now is unknown, so it must be nowhere, or have passed the guard when it was opened.
  const auto is_for_writing = [](int open) { return writes(::fcntl(open, F_GETFL)); };
  if (file.status.st_nlink > 0 && std::ranges::none_of(nodes_.at(id).open, is_for_writing)) refuse(ESTALE);
  require_allowed(Guard::none);
}

Found SharedFolder::found(const Place& place, const Status& status) {
  return {nodes_.look_up(place, Identity(status)), status};
}

// A kernel looks again only once after ESTALE, so a file that keeps being replaced must last until that second try
// uses it. Pins are for such moments alone, since they keep a removed file's blocks.
Found SharedFolder::look_up(const Place& place) {
  const Entry entry = locate(place);
  const char* name = place.second.c_str();
  const bool is_contended = Clock::now() < contended_until_;
  if (!is_contended) pinned_.clear();
  Fd pin(is_contended ? ::openat(entry.folder.get(), name, O_PATH | O_NOFOLLOW | O_CLOEXEC) : -1);
  Status status{};
  if ((pin ? ::fstat(pin.get(), &status) : ::fstatat(entry.folder.get(), name, &status, AT_SYMLINK_NOFOLLOW)) < 0) {
    if (errno != ENOENT) refuse(errno);
    nodes_.vacate(place);
    return {};
  }
  const Found result = found(place, status);
  if (pin && !S_ISDIR(status.st_mode)) pinned_.push_back({std::move(pin), result.id});
  if (pinned_.size() > most_pinned) pinned_.pop_front();
  return result;
}

std::string SharedFolder::read_link(NodeId id) { return files::read_link(locate(id).file.get(), "", "a symlink"); }

void SharedFolder::check_access(NodeId id, int mask) {
  const Located file = locate(id);
  if ((mask & W_OK) != 0) {
    // A .git cannot be changed itself, but takes new files.
    const bool takes_files = S_ISDIR(file.status.st_mode) && file.path;
    takes_files ? require_allowed(repositories_.guard(files::join_path(*file.path, "new")))
                : require_changeable(id, file);
  }
  must(::access(path_to(file.file.get()).c_str(), mask & (R_OK | W_OK | X_OK)));
}

void SharedFolder::change(NodeId id, const Change& change) {
  const Located file = locate(id);
  require_changeable(id, file);
  const std::string path = path_to(file.file.get());
  if (change.mode && S_ISLNK(file.status.st_mode)) refuse(EOPNOTSUPP);
  if (change.mode) must(::chmod(path.c_str(), harmless_permissions(*change.mode, file.status.st_mode)));
  if (change.size)
    must(change.handle ? ::ftruncate(descriptor(*change.handle), *change.size)
                       : ::truncate(path.c_str(), *change.size));
  if (change.times) must(::utimensat(AT_FDCWD, path.c_str(), change.times->data(), 0));
}

Found SharedFolder::make(const Place& place, mode_t mode, const std::string& target) {
  const Entry entry = locate(place);
  const int folder = entry.folder.get();
  const char* name = place.second.c_str();
  const mode_t type = mode & S_IFMT;
  require_allowed(repositories_.guard_of_new(entry.path), S_ISDIR(type) ? S_IFREG : type);
  if (S_ISDIR(type)) {
    must(::mkdirat(folder, name, harmless_permissions(mode)));
  } else if (S_ISLNK(type)) {
    must(::symlinkat(target.c_str(), folder, name));
  } else {
    if (!is_harmless(type)) refuse(EPERM);
    must(::mknodat(folder, name, type | harmless_permissions(mode), 0));
  }
  repositories_.note_made(entry.path);
  return found(place, status_of(folder, name));
}

Found SharedFolder::link(NodeId id, const Place& place) {
  const Located file = locate(id);
  const Entry entry = locate(place);
  const std::string path = path_to(file.file.get());
  require_changeable(id, file);
  require_allowed(repositories_.guard(entry.path), file.status.st_mode);
  if (!is_harmless(file.status.st_mode) || ::getxattr(path.c_str(), "security.capability", nullptr, 0) >= 0)
    refuse(EPERM);
  must(::linkat(AT_FDCWD, path.c_str(), entry.folder.get(), place.second.c_str(), AT_SYMLINK_FOLLOW));
  return found(place, status_of(file.file.get()));
}

void SharedFolder::remove(const Place& place, int flags) {
  const Entry entry = locate(place);
  require_allowed(repositories_.guard(entry.path));
  must(::unlinkat(entry.folder.get(), place.second.c_str(), flags));
  nodes_.vacate(place);
}

void SharedFolder::require_movable(const Entry& from, const Place& place, const Entry& to) {
  const mode_t type = status_of(from.folder.get(), place.second.c_str()).st_mode;
  for (const Entry* entry : {&from, &to}) require_allowed(repositories_.guard(entry->path), type);
  if (S_ISDIR(type)) repositories_.require_none_in(from.path);
}

void SharedFolder::rename(const Place& from, const Place& to, unsigned flags) {
  // RENAME_WHITEOUT would leave a device.
  if ((flags & ~(RENAME_NOREPLACE | RENAME_EXCHANGE)) != 0) refuse(EINVAL);
  const bool exchanges = (flags & RENAME_EXCHANGE) != 0;
  const Entry source = locate(from);
  const Entry target = locate(to);
  require_movable(source, from, target);
  if (exchanges) require_movable(target, to, source);
  must(::renameat2(source.folder.get(), from.second.c_str(), target.folder.get(), to.second.c_str(), flags));
  const NodeId moved = nodes_.vacate(from);
  const NodeId replaced = nodes_.vacate(to);
  nodes_.settle(moved, to);
  if (exchanges) nodes_.settle(replaced, from);
}

void SharedFolder::require_spare_handle() const {
  if (handles_.size() >= most_handles) refuse(EMFILE);
}

int SharedFolder::keep(NodeId id, Fd file) {
  const int handle = file.get();
  nodes_.at(id).open.push_back(handle);
  handles_[handle] = {std::move(file), id};
  return handle;
}

Opened SharedFolder::open(NodeId id, int flags) {
  require_spare_handle();
  const Located file = locate(id);
  // The guest's kernel serves FIFOs and sockets itself, so those of the host are never opened.
  if (!S_ISREG(file.status.st_mode) && !S_ISDIR(file.status.st_mode)) refuse(ENXIO);
  if (writes(flags)) require_changeable(id, file);
  Fd opened = must(Fd(::open(path_to(file.file.get()).c_str(), (flags & flags_passed_on) | O_NONBLOCK | O_CLOEXEC)));
  const auto changed = reliable_change_time(file.status);
  const bool is_unchanged = std::exchange(nodes_.at(id).cached, changed) == changed && changed.has_value();
  return {keep(id, std::move(opened)), is_unchanged};
}

std::pair<Found, Opened> SharedFolder::create(const Place& place, int flags, mode_t mode) {
  require_spare_handle();
  const Entry entry = locate(place);
  require_allowed(repositories_.guard_of_new(entry.path));
  Fd file(::openat(entry.folder.get(), place.second.c_str(), (flags & O_ACCMODE) | O_CREAT | O_EXCL | O_CLOEXEC,
                   harmless_permissions(mode)));
  // If the host has made it just now, the kernel must look again, and then open it.
  if (!file) refuse(errno == EEXIST && (flags & O_EXCL) == 0 ? ESTALE : errno);
  repositories_.note_made(entry.path);
  const Found made = found(place, status_of(file.get()));
  return {made, {keep(made.id, std::move(file))}};
}

int SharedFolder::descriptor(std::uint64_t handle) const {
  const auto known = handles_.find(handle);
  if (known == handles_.end()) refuse(EBADF);
  return known->second.file.get();
}

void SharedFolder::release(std::uint64_t handle) {
  const int file = descriptor(handle);
  if (Node* node = nodes_.find(handles_.at(handle).node)) std::erase(node->open, file);
  handles_.erase(handle);
}

}  // namespace berth::share
