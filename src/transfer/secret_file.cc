#include "transfer/secret_file.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/vfs.h>

#include "files/folder.h"
#include "files/path.h"
#include "protocol/file_messages.h"

namespace berth {

void write_secret(const std::string& path, const std::string& name, std::string_view value, std::uint16_t mode,
                  files::Owner owner) {
  const std::string usual_path = files::join_path(secrets_folder, name);
  const auto [parent, last_name] = files::split_path(std::string_view(path).substr(1));
  if (last_name.empty()) fail(Fault::invalid, "{} names a folder, and no file", path);
  files::FolderCursor folders(open_file("/", O_PATH).get(), "/");
  // Those that all secrets share stay root's.
  const files::Owner folder_owner = files::is_beneath(path, secrets_folder) ? files::Owner{} : owner;
  const auto folder = folders.enter(parent, [&](int within, const std::string& missing) {
    files::place_folder(0755, {within, missing, path, folder_owner});
  });
  const files::Place place{folder->fd.get(), std::string(last_name), path, owner};

  struct statfs system{};
  check(::fstatfs(place.folder, &system), "cannot write {}", path);
  if (system.f_type != TMPFS_MAGIC) {
    if (path == usual_path) fail(Fault::failed, "{} is not on a tmpfs, so no secret is put there", secrets_folder);
    if (struct stat old{};
        ::fstatat(place.folder, place.name.c_str(), &old, AT_SYMLINK_NOFOLLOW) == 0 && !S_ISLNK(old.st_mode)) {
      fail(Fault::conflict, "{} exists, and would be lost; remove it first", path);
    }
    write_secret(usual_path, name, value, mode, owner);
    return files::place_link_or_fifo({.kind = files::Kind::symlink, .target = usual_path}, place);
  }
  files::Draft draft(place.folder, 0, path);
  if (const int cause = write_all(draft.fd(), value))
    fail(Fault::too_large, "cannot write {}: {}", path, describe_errno(cause));
  files::place_file(draft, {.mode = mode}, place);
}

}  // namespace berth
