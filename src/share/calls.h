#pragma once

#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>
#include <string>
#include <system_error>

#include "base/fd.h"

// A request fails with an errno, and needs no message.
namespace berth::share {

[[noreturn]] inline void refuse(int code) { throw std::system_error(code, std::generic_category()); }

template <class Result>
Result must(Result result) {
  if (result < 0) refuse(errno);
  return result;
}

inline Fd must(Fd file) {
  must(file.get());
  return file;
}

using Status = struct stat;

// Of the file itself if there is no name. It follows no symlink.
inline Status status_of(int file, const char* name = "") {
  Status status{};
  must(::fstatat(file, name, &status, AT_EMPTY_PATH | AT_SYMLINK_NOFOLLOW));
  return status;
}

// Leads to that very file, whatever has become of its name.
inline std::string path_to(int file) { return "/proc/self/fd/" + std::to_string(file); }

struct Identity {
  Identity() = default;
  explicit Identity(const Status& status)
      : device(status.st_dev), inode(status.st_ino), type(status.st_mode & S_IFMT) {}
  bool operator==(const Identity&) const = default;

  dev_t device = 0;
  ino_t inode = 0;
  mode_t type = 0;
};

}  // namespace berth::share
