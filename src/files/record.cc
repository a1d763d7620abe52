#include "files/record.h"

#include <fcntl.h>
#include <sys/file.h>

#include <algorithm>
#include <filesystem>
#include <thread>

#include "base/file.h"
#include "files/digest.h"

namespace berth::files {
namespace {

namespace fs = std::filesystem;

constexpr const char* mark_name = "last-used";

std::string path_of(const std::string& folder, std::string_view host_root, std::string_view topic) {
  return fmt::format("{}/{}", folder, name_for(fmt::format("{}{}{}", host_root, '\0', topic)));
}

void remove_least_used(const fs::path& parent, size_t most) {
  std::vector<std::pair<fs::file_time_type, fs::path>> marked;
  std::error_code gone;  // Another run may be at the same work.
  for (const fs::path& folder : fs::directory_iterator(parent)) {
    if (const auto used = fs::last_write_time(folder / mark_name, gone); !gone) marked.emplace_back(used, folder);
  }
  std::ranges::sort(marked, std::greater());
  const auto yesterday = fs::file_time_type::clock::now() - std::chrono::days(1);
  for (size_t index = most; index < marked.size(); ++index) {
    if (marked[index].first < yesterday) fs::remove_all(marked[index].second, gone);
  }
}

}  // namespace

Record::Record(const std::string& folder, std::string_view host_root, std::string_view topic)
    : path_(path_of(folder, host_root, topic)) {
  constexpr Duration patience = std::chrono::minutes(10);
  fs::create_directories(folder);
  lock_ = open_file(path_ + ".lock", O_RDWR | O_CREAT);
  for (const Time deadline = after(patience); ::flock(lock_.get(), LOCK_EX | LOCK_NB) < 0;) {
    if (errno != EWOULDBLOCK) check(-1, "cannot lock {}", path_);
    if (Clock::now() > deadline) fail(Fault::timed_out, "another sync of {} is still under way", host_root);
    std::this_thread::sleep_for(Duration(5));
  }
}

bool Record::exists(const std::string& folder, std::string_view host_root, std::string_view topic) {
  return path_exists(path_of(folder, host_root, topic));
}

bool Record::read() {
  if (!path_exists(path_)) return false;
  stored_ = read_file(path_, 2 * largest_packed);
  if (stored_.size() < sizeof current_version) fail_as_damaged();
  if (unpack<std::uint64_t>(std::string_view(stored_).substr(0, sizeof current_version)) > current_version) {
    fail(Fault::failed, "{} is from a newer berth; upgrade", path_);
  }
  return true;
}

void Record::write(std::string bytes) {
  bytes.insert(0, pack(current_version));
  if (bytes != stored_) replace_file(path_, bytes);
  stored_ = std::move(bytes);
}

void Record::fail_as_damaged() const {
  fail(Fault::failed, "the record of the last sync is damaged; remove {} to start without one", path_);
}

std::string name_for(std::string_view key) {
  const Digest digest = digest_of(key);
  return fmt::format("{:016x}{:016x}", digest[0], digest[1]);
}

void mark_as_used(const std::string& folder, size_t most) {
  const fs::path mark = fs::path(folder) / mark_name;
  if (::utimensat(AT_FDCWD, mark.c_str(), nullptr, 0) == 0) return;
  fs::create_directories(folder);
  write_file(mark, "");
  remove_least_used(fs::path(folder).parent_path(), most);
}

void keep_for_good(const std::string& folder) { fs::remove(fs::path(folder) / mark_name); }

}  // namespace berth::files
