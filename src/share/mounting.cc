#include "share/mounting.h"

#include <fcntl.h>
#include <sys/mount.h>

#include "base/error.h"
#include "base/text.h"
#include "files/folder.h"
#include "files/path.h"
#include "share/calls.h"

namespace berth::share {

void mount_in(int root, const std::string& path, int device) {
  Fd folder = duplicate(root);
  std::string reached;
  for (const std::string_view name : split(path, '/')) {
    reached = files::join_path(reached, name);
    if (!files::open_in_root(root, reached, O_PATH) && errno == ENOENT)
      check(::mkdirat(folder.get(), std::string(name).c_str(), 0755), "cannot make /{} for a mount", reached);
    Fd next = files::open_in_root(root, reached, O_PATH | O_DIRECTORY);
    check(next.get(), "cannot mount on {}", path);
    folder = std::move(next);
  }
  if (Identity(status_of(folder.get())) == Identity(status_of(root)))
    fail(Fault::invalid, "cannot mount on {}: it leads to /", path);
  // Without default_permissions, the host alone judges each request, as one of the folder's owner.
  const std::string options = fmt::format("fd={},rootmode=40000,user_id=0,group_id=0,allow_other", device);
  check(::mount("berth", path_to(folder.get()).c_str(), "fuse", MS_NOSUID | MS_NODEV, options.c_str()),
        "cannot mount on {}", path);
}

void show_as_owned_by(const std::string& path, uid_t user, gid_t group) {
  check(::chown(path.c_str(), user, group), "the mount on {} does not answer", path);
}

}  // namespace berth::share
