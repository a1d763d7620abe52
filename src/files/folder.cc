#include "files/folder.h"

#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/syscall.h>

#include <algorithm>
#include <climits>

#include "base/error.h"
#include "base/text.h"
#include "files/path.h"

namespace berth::files {
namespace {

Fd open_resolving(int folder, const std::string& path, int flags, std::uint64_t rules) {
  const open_how how{.flags = static_cast<__u64>(flags | O_CLOEXEC), .resolve = rules};
  long result = -1;
  // A rename anywhere on the machine, while a .. is resolved, makes the kernel ask for another try.
  for (int tries_left = 1000; tries_left > 0; --tries_left) {
    result = ::syscall(SYS_openat2, folder, path.c_str(), &how, sizeof how);
    if (result >= 0 || errno != EAGAIN) break;
  }
  return Fd(static_cast<int>(result));
}

}  // namespace

std::vector<Name> names_in(int folder, std::string_view shown) {
  std::vector<Name> names;
  alignas(dirent64) std::array<char, size_t{32} << 10> records;
  while (const ssize_t size = check(::getdents64(folder, records.data(), records.size()), "cannot list {}", shown)) {
    for (ssize_t at = 0; at < size;) {
      const auto* record = reinterpret_cast<const dirent64*>(&records.at(at));
      const std::string_view name = static_cast<const char*>(record->d_name);
      if (name != "." && name != "..") names.push_back({std::string(name), record->d_type});
      at += record->d_reclen;
    }
  }
  std::ranges::sort(names, {}, &Name::text);
  return names;
}

std::string read_link(int folder, const std::string& name, std::string_view shown) {
  std::array<char, PATH_MAX> target;
  const size_t size = check(::readlinkat(folder, name.c_str(), target.data(), target.size()), "cannot read {}", shown);
  return {target.data(), size};
}

Fd open_beneath(int folder, const std::string& path, int flags) {
  return open_resolving(folder, path, flags, RESOLVE_BENEATH | RESOLVE_NO_SYMLINKS);
}

Fd open_in_root(int root, const std::string& path, int flags) {
  return open_resolving(root, "/" + path, flags, RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS);
}

FolderCursor::FolderCursor(int root, std::string shown) : shown_(std::move(shown)) {
  open_.push_back(std::make_shared<Folder>(duplicate(root), ""));
}

std::string FolderCursor::show(std::string_view path) const { return join_path(shown_, path); }

std::shared_ptr<Folder> FolderCursor::enter(std::string_view path, const Make& make) {
  size_t depth = 1;
  for (std::string_view rest = path; !rest.empty(); ++depth, rest = cut(rest, '/').second) {
    if (depth < open_.size() && open_[depth]->name == cut(rest, '/').first) continue;
    open_.resize(depth);
    const std::string name(cut(rest, '/').first);
    const int parent = open_.back()->fd.get();
    Fd folder = open_beneath(parent, name, O_PATH | O_DIRECTORY);
    if (!folder && errno == ENOENT && make) {
      make(parent, name);
      folder = open_beneath(parent, name, O_PATH | O_DIRECTORY);
    }
    if (!folder) {
      const int cause = errno;
      const std::string shown = show(path.substr(0, path.size() - rest.size() + name.size()));
      if (cause == ELOOP) fail(Fault::invalid, "cannot enter {}: it is a symlink", shown);
      throw std::system_error(cause, std::generic_category(), "cannot enter " + shown);
    }
    open_.push_back(std::make_shared<Folder>(std::move(folder), name));
  }
  return open_[depth - 1];
}

}  // namespace berth::files
