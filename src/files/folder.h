#pragma once

#include <dirent.h>

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "base/fd.h"

namespace berth::files {

struct Name {
  std::string text;
  unsigned char type = DT_UNKNOWN;
};

// Sorted, without . and .. . `shown` is the folder's path in a message.
std::vector<Name> names_in(int folder, std::string_view shown);

std::string read_link(int folder, const std::string& name, std::string_view shown);

// The kernel sees to it that the result is beneath the folder, and that no symlink led there. Empty, with errno, if
// not.
Fd open_beneath(int folder, const std::string& path, int flags);

// Follows symlinks and .. as if the folder were /.
Fd open_in_root(int root, const std::string& path, int flags);

// An open folder. Whoever lets go of it last runs `on_leave`, which must not throw.
struct Folder {
  Folder(Fd opened, std::string its_name) : fd(std::move(opened)), name(std::move(its_name)) {}
  Folder(const Folder&) = delete;
  ~Folder() {
    if (on_leave) on_leave(fd.get());
  }

  Fd fd;
  std::string name;
  std::function<void(int)> on_leave;
};

// Opens folders beneath a root, a name at a time, so that a path may be of any length. It keeps those of the last path
// open, which makes paths in tree order cheap.
class FolderCursor {
 public:
  FolderCursor(int root, std::string shown);

  // `make` is called for a name that is missing, with the folder to make it in.
  using Make = std::function<void(int, const std::string&)>;
  std::shared_ptr<Folder> enter(std::string_view path, const Make& make = {});
  void leave_all() { open_.clear(); }

  // For a message.
  [[nodiscard]] std::string show(std::string_view path) const;

 private:
  std::string shown_;
  std::vector<std::shared_ptr<Folder>> open_;
};

}  // namespace berth::files
