#include "files/walk.h"

#include <fcntl.h>

#include "base/error.h"
#include "files/path.h"

namespace berth::files {

void Walker::walk(int root, const std::string& shown) {
  struct Level {
    Fd folder;
    size_t path_size = 0;
    std::vector<Name> names;
    size_t next = 0;
  };
  std::string path;
  std::vector<Level> levels(1);
  levels[0].folder = Fd(check(::openat(root, ".", O_RDONLY | O_CLOEXEC), "cannot list {}", shown));
  enter(root, path);
  levels[0].names = names_in(levels[0].folder.get(), shown);
  while (!levels.empty()) {
    Level& level = levels.back();
    if (level.next == level.names.size()) {
      levels.pop_back();
      continue;
    }
    const Name& name = level.names[level.next++];
    path.resize(level.path_size);
    path.append(path.empty() ? "" : "/").append(name.text);
    if (!visit(level.folder.get(), name, path)) continue;

    const std::string shown_here = join_path(shown, path);
    Fd folder = open_beneath(level.folder.get(), name.text, O_RDONLY | O_DIRECTORY);
    const int cause = errno;
    if (folder) enter(folder.get(), path);
    try {
      if (!folder) throw std::system_error(cause, std::generic_category(), "cannot list " + shown_here);
      if (levels.size() == deepest_tree || path.size() + NAME_MAX >= longest_path) {
        fail(Fault::invalid, "cannot list {}: a path is limited to {} folders and {} bytes", shown_here, deepest_tree,
             longest_path);
      }
      std::vector<Name> names = names_in(folder.get(), shown_here);
      levels.push_back({std::move(folder), path.size(), std::move(names)});
    } catch (const std::exception& error) {
      cannot_enter(path, error);
    }
  }
}

}  // namespace berth::files
