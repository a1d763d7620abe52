#include "files/baseline.h"

#include <fcntl.h>
#include <sys/file.h>

#include <filesystem>
#include <thread>

#include "base/file.h"
#include "files/digest.h"
#include "files/packing.h"

namespace berth::files {

BaselineFile::BaselineFile(const std::string& folder, std::string_view host_root, std::string_view guest_root) {
  constexpr Duration patience = std::chrono::minutes(10);
  const Digest pair = digest_of(fmt::format("{}{}{}", host_root, '\0', guest_root));
  path_ = fmt::format("{}/{:016x}{:016x}", folder, pair[0], pair[1]);
  std::filesystem::create_directories(folder);
  lock_ = open_file(path_ + ".lock", O_RDWR | O_CREAT);
  for (const Time deadline = after(patience); ::flock(lock_.get(), LOCK_EX | LOCK_NB) < 0;) {
    if (errno != EWOULDBLOCK) check(-1, "cannot lock {}", path_);
    if (Clock::now() > deadline) fail(Fault::timed_out, "another sync of {} is still under way", host_root);
    std::this_thread::sleep_for(Duration(5));
  }
}

Baseline BaselineFile::load() {
  if (!path_exists(path_)) return {};
  stored_ = read_file(path_, 2 * largest_packed);
  const std::string_view bytes = stored_;
  try {
    if (unpack<std::uint64_t>(bytes.substr(0, sizeof current_version)) <= current_version) {
      return unpack<Baseline>(bytes.substr(sizeof current_version));
    }
  } catch (const Error&) {
    fail(Fault::failed, "the record of the last sync is damaged; remove {} to start without one", path_);
  }
  fail(Fault::failed, "{} is from a newer berth; upgrade", path_);
}

void BaselineFile::save(const Baseline& baseline) {
  std::string bytes = pack(baseline).insert(0, pack(current_version));
  if (bytes != stored_) replace_file(path_, bytes);
  stored_ = std::move(bytes);
}

}  // namespace berth::files
