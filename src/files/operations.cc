#include "files/operations.h"

#include <fcntl.h>
#include <sys/mman.h>

#include <filesystem>

#include "base/text.h"
#include "files/folder.h"
#include "files/path.h"

namespace berth::files {
namespace {

std::string without_last_slashes(std::string path) {
  while (path.size() > 1 && path.ends_with('/')) path.pop_back();
  return path;
}

Entry describe_at(int folder, const std::string& path, std::string_view name) {
  struct stat status{};
  check(::fstatat(folder, path.c_str(), &status, AT_SYMLINK_NOFOLLOW), "cannot look at {}", path);
  return {.path = std::string(name),
          .kind = kind_of(status),
          .mode = static_cast<std::uint16_t>(status.st_mode & ALLPERMS),
          .size = static_cast<std::uint64_t>(status.st_size),
          .mtime = status.st_mtim.tv_sec,
          .target = S_ISLNK(status.st_mode) ? read_link(folder, path, path) : ""};
}

std::string folder_of(const std::string& path) {
  const size_t slash = path.rfind('/');
  return slash == std::string::npos ? "." : path.substr(0, std::max<size_t>(slash, 1));
}

}  // namespace

Entry describe_path(const std::string& path) {
  const std::string bare = without_last_slashes(path);
  return describe_at(AT_FDCWD, path, bare == "/" ? bare : split_path(bare).second);
}

std::vector<Entry> describe_content(const std::string& folder) {
  const Fd opened = open_file(folder, O_RDONLY | O_DIRECTORY);
  std::vector<Entry> entries;
  for (const Name& name : names_in(opened.get(), folder)) {
    try {
      entries.push_back(describe_at(opened.get(), name.text, name.text));
    } catch (const std::system_error& error) {
      if (error.code().value() != ENOENT) throw;
    }
  }
  return entries;
}

void make_folders(const std::string& path, Owner owner) {
  if (::access(path.c_str(), F_OK) == 0) return;
  for (size_t end = 0; end < path.size();) {
    end = std::min(path.find('/', end + 1), path.size());
    const std::string folder = path.substr(0, end);
    place_folder(0755, {AT_FDCWD, folder, folder, owner});
  }
}

void make_one_folder(const std::string& path, mode_t mode, bool with_parents) {
  if (with_parents) make_folders(folder_of(without_last_slashes(path)), {});
  const int result = ::mkdir(path.c_str(), mode);
  if (result < 0 && (errno != EEXIST || !with_parents)) check(result, "cannot make the folder {}", path);
  check(::chmod((path + "/").c_str(), mode), "cannot make the folder {}", path);
}

void make_symlink(const std::string& path, const std::string& target) {
  const Spot spot(path, {});
  if (struct stat old{}; ::lstat(path.c_str(), &old) == 0 && S_ISDIR(old.st_mode)) {
    fail(Fault::conflict, "cannot replace {}: it is a folder", path);
  }
  place_link_or_fifo({.kind = Kind::symlink, .target = target}, spot.place);
}

void remove_path(std::string path, bool recursive) {
  // With a slash at its end, a symlink would stand for the folder that it leads to.
  path = without_last_slashes(std::move(path));
  const std::string_view name = split_path(path).second;
  if (name.empty() || name == "." || name == "..") fail(Fault::invalid, "cannot remove {}; name what is in it", path);
  std::error_code error;
  if (recursive) {
    std::filesystem::remove_all(path, error);
  } else if (std::remove(path.c_str()) != 0) {
    error.assign(errno, std::generic_category());
  }
  if (error) throw std::system_error(error, "cannot remove " + path);
}

void rename_path(const std::string& from, const std::string& to, bool overwrite) {
  check(::renameat2(AT_FDCWD, from.c_str(), AT_FDCWD, to.c_str(), overwrite ? 0 : RENAME_NOREPLACE),
        "cannot rename {} to {}", from, to);
}

void require_no_planted_link(const std::string& path) {
  namespace fs = std::filesystem;
  const std::string here = fs::current_path();
  const std::string whole = fs::absolute(path);
  auto names = split(whole, '/');
  std::erase(names, ".");
  fs::path reached = "/";
  for (const std::string_view& name : names) {
    const fs::path next = reached / name;
    std::error_code missing;
    const fs::path real = fs::weakly_canonical(next, missing);
    if (fs::is_symlink(next, missing) && (&name == &names.back() || (here != "/" && is_beneath(next.native(), here)))) {
      fail(Fault::invalid, "{} is a symlink, which a sandbox may have sent; if you mean {}, name that", next.string(),
           real.string());
    }
    reached = real;
  }
}

Fd open_to_read(const std::string& path) {
  constexpr size_t largest_without_size = size_t{256} << 20;
  Fd file = open_file(path, O_RDONLY | O_NONBLOCK | O_NOCTTY);
  struct stat status{};
  check(::fstat(file.get(), &status), "cannot read {}", path);
  if (S_ISDIR(status.st_mode)) fail(Fault::invalid, "{} is a folder; fetch it with mode=tar", path);
  if (!S_ISREG(status.st_mode)) fail(Fault::invalid, "{} is not a regular file", path);
  if (status.st_blocks > 0 || status.st_size > ::getpagesize()) return file;

  const std::string content = read_up_to(file.get(), largest_without_size);
  if (content.size() == largest_without_size) fail(Fault::too_large, "{} has no size, and is over 256 MiB", path);
  Fd copy(check(::memfd_create("content", MFD_CLOEXEC), "cannot read {}", path));
  if (const int cause = write_all(copy.get(), content))
    fail(Fault::failed, "cannot read {}: {}", path, describe_errno(cause));
  return copy;
}

Spot::Spot(const std::string& path, Owner owner) {
  const std::string name(split_path(path).second);
  if (name.empty() || name == "." || name == "..") fail(Fault::invalid, "{} names a folder, and no file", path);
  make_folders(folder_of(path), owner);
  folder = open_file(folder_of(path), O_PATH | O_DIRECTORY);
  place = {folder.get(), name, path, owner};
}

}  // namespace berth::files
