#include "agent/vm_export.h"

#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/xattr.h>

#include <filesystem>
#include <map>

#include "base/error.h"
#include "base/fd.h"
#include "base/text.h"
#include "protocol/agent_messages.h"

namespace berth {
namespace {

namespace fs = std::filesystem;

class DiskWriter {
 public:
  explicit DiskWriter(int socket) : socket_(socket) {
    ::archive_write_set_format_pax_restricted(tar_.get());
    ::archive_write_set_options(tar_.get(), "hdrcharset=BINARY");
    ::archive_write_set_bytes_per_block(tar_.get(), static_cast<int>(buffer_.size()));
    ::archive_write_set_bytes_in_last_block(tar_.get(), 1);
    const auto write = [](archive*, void* self, const void* bytes, size_t size) -> la_ssize_t {
      const int cause = write_all(static_cast<DiskWriter*>(self)->socket_, {static_cast<const char*>(bytes), size});
      return cause == 0 ? static_cast<la_ssize_t>(size) : -1;
    };
    checked(::archive_write_open(tar_.get(), this, nullptr, write, nullptr));
  }

  void add(const std::string& path, const std::string& name) {
    struct stat status{};
    check(::lstat(path.c_str(), &status), "cannot read /{}", name);
    if (S_ISSOCK(status.st_mode)) return;
    const std::unique_ptr<archive_entry, void (*)(archive_entry*)> header(::archive_entry_new(), ::archive_entry_free);
    ::archive_entry_copy_pathname(header.get(), name.c_str());
    ::archive_entry_copy_stat(header.get(), &status);
    if (S_ISLNK(status.st_mode)) ::archive_entry_copy_symlink(header.get(), fs::read_symlink(path).c_str());
    bool has_content = S_ISREG(status.st_mode);
    if (status.st_nlink > 1 && !S_ISDIR(status.st_mode)) {
      const auto [first, is_first] = linked_.try_emplace(status.st_ino, name);
      if (!is_first) ::archive_entry_copy_hardlink(header.get(), first->second.c_str());
      has_content &= is_first;
    }
    if (!has_content) ::archive_entry_set_size(header.get(), 0);
    add_attributes(header.get(), path);
    const Fd file = has_content ? open_file(path, O_RDONLY) : Fd();
    const bool has_holes = file && status.st_blocks * 512 < status.st_size;
    if (has_holes) note_holes(header.get(), file.get(), status.st_size);
    checked(::archive_write_header(tar_.get(), header.get()));
    for (off_t done = 0; file && done < status.st_size;) {
      // The library must be given bytes for a hole too, but does not look at them.
      const off_t data = has_holes ? ::lseek(file.get(), done, SEEK_DATA) : done;
      const off_t hole = std::min<off_t>((data < 0 ? status.st_size : data) - done, std::ssize(buffer_));
      const ssize_t size = hole > 0 ? hole : ::pread(file.get(), buffer_.data(), buffer_.size(), done);
      done += check(size > 0 ? size : -1, "cannot read /{}", name);
      checked(::archive_write_data(tar_.get(), buffer_.data(), size));
    }
  }

  void finish() { checked(::archive_write_close(tar_.get())); }

 private:
  static void checked(la_ssize_t result) {
    if (result < ARCHIVE_WARN) fail(Fault::disconnected, "the host takes no more of the disk");
  }

  static void note_holes(archive_entry* header, int file, off_t size) {
    off_t end = 0;
    for (off_t start = 0; (start = ::lseek(file, end, SEEK_DATA)) >= 0;) {
      end = ::lseek(file, start, SEEK_HOLE);
      ::archive_entry_sparse_add_entry(header, start, end - start);
    }
    if (end == 0) ::archive_entry_sparse_add_entry(header, size, 0);
  }

  void add_attributes(archive_entry* header, const std::string& path) {
    const std::string names(buffer_.data(),
                            std::max<ssize_t>(::llistxattr(path.c_str(), buffer_.data(), buffer_.size()), 0));
    for (const std::string_view name : split(names, '\0')) {
      const std::string key(name);
      const ssize_t size = ::lgetxattr(path.c_str(), key.c_str(), buffer_.data(), buffer_.size());
      if (size >= 0) ::archive_entry_xattr_add_entry(header, key.c_str(), buffer_.data(), size);
    }
  }

  int socket_;
  std::string buffer_ = std::string(size_t{256} << 10, '\0');
  std::map<ino_t, std::string> linked_;
  std::unique_ptr<archive, int (*)(archive*)> tar_{::archive_write_new(), ::archive_write_free};
};

}  // namespace

void export_disk(int socket) {
  // A second view of the disk, with nothing mounted on it.
  const Fd view(static_cast<int>(
      check(::syscall(SYS_open_tree, AT_FDCWD, "/", OPEN_TREE_CLONE | O_CLOEXEC), "cannot read the disk")));
  const std::string root = fmt::format("/proc/self/fd/{}/", view.get());
  const Fd disk = open_file("/", O_RDONLY);
  check(::ioctl(disk.get(), FIFREEZE, 0), "cannot hold the disk still");
  const std::shared_ptr<void> thaw(nullptr, [&](void*) { ::ioctl(disk.get(), FITHAW, 0); });

  DiskWriter writer(socket);
  for (const auto& entry : fs::recursive_directory_iterator(root)) {
    const std::string name = entry.path().native().substr(root.size());
    if (name != "etc/machine-id" && name != "lost+found") writer.add(entry.path(), name);
  }
  writer.finish();
  std::ignore = write_all(socket, vm_files_protocol);
}

}  // namespace berth
