#include "files/entry.h"

#include <fcntl.h>

#include "files/digest.h"

namespace berth::files {

Kind kind_of(const struct stat& status) {
  switch (status.st_mode & S_IFMT) {
    case S_IFREG: return Kind::file;
    case S_IFDIR: return Kind::folder;
    case S_IFLNK: return Kind::symlink;
    case S_IFIFO: return Kind::fifo;
    default: return Kind::special;
  }
}

// The ctime is what counts, since no program can set it.
Stamp stamp_of(const struct stat& status) {
  const std::array<std::int64_t, 7> facts{static_cast<std::int64_t>(status.st_ino),
                                          status.st_mode,
                                          status.st_size,
                                          status.st_mtim.tv_sec,
                                          status.st_mtim.tv_nsec,
                                          status.st_ctim.tv_sec,
                                          status.st_ctim.tv_nsec};
  return digest_of({reinterpret_cast<const char*>(facts.data()), sizeof facts})[0] | 1U;
}

int look_afresh(int folder, const std::string& name, struct stat& status) {
  struct statx found{};
  if (::statx(folder, name.c_str(), AT_SYMLINK_NOFOLLOW | AT_NO_AUTOMOUNT | AT_STATX_FORCE_SYNC, STATX_BASIC_STATS,
              &found) < 0)
    return -1;
  status.st_ino = found.stx_ino;
  status.st_mode = found.stx_mode;
  status.st_uid = found.stx_uid;
  status.st_gid = found.stx_gid;
  status.st_size = static_cast<off_t>(found.stx_size);
  status.st_mtim = {found.stx_mtime.tv_sec, found.stx_mtime.tv_nsec};
  status.st_ctim = {found.stx_ctime.tv_sec, found.stx_ctime.tv_nsec};
  return 0;
}

Fault fault_of_file_error(const std::exception& error) {
  const auto* refusal = dynamic_cast<const std::system_error*>(&error);
  switch (refusal != nullptr ? refusal->code().value() : 0) {
    case ENOENT: return Fault::not_found;
    case EACCES:
    case EPERM:
    case EROFS: return Fault::forbidden;
    case EEXIST:
    case ENOTEMPTY:
    case EBUSY: return Fault::conflict;
    case EINVAL:
    case EISDIR:
    case ELOOP:
    case ENAMETOOLONG:
    case ENOTDIR:
    case EXDEV: return Fault::invalid;
    case EDQUOT:
    case ENOSPC: return Fault::too_large;
    default: return fault_of(error);
  }
}

void require_complete(const Receipt& receipt) {
  if (!receipt.problems.empty()) throw Error(receipt.problems.front().fault, receipt.problems.front().message);
}

Problem problem_with(std::string path, const std::exception& error) {
  return {std::move(path), error.what(), fault_of_file_error(error)};
}

}  // namespace berth::files
