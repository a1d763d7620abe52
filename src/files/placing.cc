#include "files/placing.h"

#include <fcntl.h>

namespace berth::files {
namespace {

using Times = std::array<timespec, 2>;
Times times_of(const Entry& entry) { return {{{.tv_nsec = UTIME_OMIT}, {entry.mtime, entry.mtime_ns}}}; }

[[noreturn]] void fail_as_changed(const Place& place) {
  fail(Fault::conflict, "{} changed during the sync, and was left as it is", place.shown);
}

struct stat look_before_changing(const Place& place) {
  struct stat old{};
  const int result = look_afresh(place.folder, place.name, old);
  if (result < 0 && errno == ENOENT && place.replaces) fail_as_changed(place);
  check(result, "cannot replace {}", place.shown);
  if (place.replaces && place.replaces != stamp_of(old)) fail_as_changed(place);
  return old;
}

void give_to_owner(const Place& place) {
  if (place.owner == Owner{}) return;
  check(::fchownat(place.folder, place.name.c_str(), place.owner.user, place.owner.group, AT_SYMLINK_NOFOLLOW),
        "cannot change the owner of {}", place.shown);
}

// `make` must fail if the name is taken. Gives what was replaced.
std::optional<struct stat> make_or_replace(const Place& place, const std::function<int(const std::string&)>& make) {
  if (place.replaces.value_or(0) == 0) {
    const int result = make(place.name);
    if (result == 0) return std::nullopt;
    if (errno != EEXIST) check(result, "cannot write {}", place.shown);
  }
  const struct stat old = look_before_changing(place);
  if (kind_of(old) == Kind::folder || kind_of(old) == Kind::special) {
    fail(Fault::invalid, "cannot replace {}: it is a {}", place.shown,
         kind_of(old) == Kind::folder ? "folder" : "device or a socket");
  }
  replace_at(place.folder, place.name, make, place.shown);
  return old;
}

}  // namespace

void place_file(Draft& draft, const Entry& entry, const Place& place) {
  const mode_t mode = entry.mode & carried_mode_bits;
  struct stat made{};
  check(::fstat(draft.fd(), &made), "cannot write {}", place.shown);
  if ((made.st_mode & ALLPERMS) != mode) check(::fchmod(draft.fd(), mode), "cannot set the mode of {}", place.shown);
  check(::futimens(draft.fd(), times_of(entry).data()), "cannot set the time of {}", place.shown);
  if (place.owner != Owner{}) {
    check(::fchown(draft.fd(), place.owner.user, place.owner.group), "cannot change the owner of {}", place.shown);
  }
  const auto old = make_or_replace(place, [&](const std::string& name) { return draft.link(name); });
  // Last, since a file that is another's could not be linked. A user who may not give files away gets to keep it.
  if (old && S_ISREG(old->st_mode) && place.owner == Owner{} &&
      (old->st_uid != made.st_uid || old->st_gid != made.st_gid)) {
    std::ignore = ::fchown(draft.fd(), old->st_uid, old->st_gid);
  }
}

void place_link_or_fifo(const Entry& entry, const Place& place) {
  make_or_replace(place, [&](const std::string& name) {
    return entry.kind == Kind::symlink ? ::symlinkat(entry.target.c_str(), place.folder, name.c_str())
                                       : ::mkfifoat(place.folder, name.c_str(), entry.mode & ACCESSPERMS);
  });
  check(::utimensat(place.folder, place.name.c_str(), times_of(entry).data(), AT_SYMLINK_NOFOLLOW),
        "cannot set the time of {}", place.shown);
  give_to_owner(place);
}

void place_hard_link(int target_folder, const std::string& target_name, const Place& place) {
  make_or_replace(place, [&](const std::string& name) {
    return ::linkat(target_folder, target_name.c_str(), place.folder, name.c_str(), 0);
  });
}

void place_folder(mode_t mode, const Place& place) {
  const int result = ::mkdirat(place.folder, place.name.c_str(), (mode & carried_mode_bits) | S_IRWXU);
  if (result == 0) return give_to_owner(place);
  if (errno != EEXIST) check(result, "cannot make the folder {}", place.shown);
}

void close_folder(int folder, const Entry& entry, const std::string& shown) {
  struct stat status{};
  check(::fstat(folder, &status), "cannot look at {}", shown);
  // One that was there and is another's, such as /tmp, is written to but stays as it is.
  if (status.st_uid != ::geteuid() && ::geteuid() != 0) return;
  check(::utimensat(folder, ".", times_of(entry).data(), 0), "cannot set the time of {}", shown);
  const mode_t mode = (entry.mode & carried_mode_bits) | (status.st_mode & S_ISGID);
  if ((status.st_mode & ALLPERMS) != mode) check(::fchmodat(folder, ".", mode, 0), "cannot set the mode of {}", shown);
}

void remove_from(Kind kind, const Place& place) {
  if (kind != Kind::folder) look_before_changing(place);
  check(::unlinkat(place.folder, place.name.c_str(), kind == Kind::folder ? AT_REMOVEDIR : 0), "cannot remove {}",
        place.shown);
}

}  // namespace berth::files
