#include "base/file.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <filesystem>

#include "base/error.h"
#include "base/fd.h"

namespace berth {

std::string read_file(const std::string& path, size_t limit) {
  const Fd file = open_file(path, O_RDONLY);
  std::string content;
  try {
    content = read_up_to(file.get(), limit + 1);
  } catch (const std::system_error& error) {
    throw std::system_error(error.code(), "cannot read " + path);
  }
  if (content.size() > limit) fail(Fault::too_large, "{} is larger than {} bytes", path, limit);
  return content;
}

std::optional<std::string> try_read_file(const std::string& path, size_t limit) {
  const Fd file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY));
  if (!file) return std::nullopt;
  try {
    return read_up_to(file.get(), limit);
  } catch (const std::system_error&) {
    return std::nullopt;
  }
}

std::string read_file_tail(const std::string& path, size_t limit) {
  const Fd file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) return {};
  const off_t size = check(::lseek(file.get(), 0, SEEK_END), "cannot read {}", path);
  ::lseek(file.get(), std::max<off_t>(0, size - static_cast<off_t>(limit)), SEEK_SET);
  return read_up_to(file.get(), limit);
}

void write_file(const std::string& path, std::string_view content, mode_t mode) {
  const Fd file = open_file(path, O_WRONLY | O_CREAT | O_TRUNC, mode);
  if (const int cause = write_all(file.get(), content)) {
    fail(Fault::failed, "cannot write {}: {}", path, describe_errno(cause));
  }
}

void replace_file(const std::string& path, std::string_view content) {
  const std::string draft = path + ".new";
  write_file(draft, content, 0600);
  check(::fsync(open_file(draft, O_RDONLY).get()), "cannot write {}", path);
  std::filesystem::rename(draft, path);
}

int write_control_file(const std::string& path, std::string_view content) {
  const Fd file(::open(path.c_str(), O_WRONLY | O_CLOEXEC));
  return file ? write_all(file.get(), content) : errno;
}

void make_folder(const std::string& path, mode_t mode) {
  if (::mkdir(path.c_str(), mode) < 0 && errno != EEXIST) check(-1, "cannot make the folder {}", path);
}

bool path_exists(const std::string& path) { return ::access(path.c_str(), F_OK) == 0; }

void write_host_name(const std::string& root, const std::string& host_name) {
  make_folder(root + "/etc", 0755);
  write_file(root + "/etc/hostname", host_name + "\n");
  write_file(root + "/etc/hosts", fmt::format("127.0.0.1 localhost\n::1 localhost\n127.0.1.1 {}\n", host_name));
}

std::string program_folder() { return std::filesystem::read_symlink("/proc/self/exe").parent_path(); }

}  // namespace berth
