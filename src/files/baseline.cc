#include "files/baseline.h"

#include <fcntl.h>
#include <sys/file.h>

#include <algorithm>
#include <filesystem>
#include <thread>

#include "base/file.h"
#include "base/text.h"
#include "files/digest.h"
#include "files/packing.h"
#include "files/path.h"

namespace berth::files {

void forget_missing(Baseline& baseline, const Listing& listing) {
  std::erase_if(baseline.paths, [&](const Synced& synced) {
    return !std::ranges::binary_search(listing, synced.path, in_tree_order, &Listed::path);
  });
}

void guard_if_rules_change(Baseline& baseline, const Steps& steps, const Listing& host) {
  const auto is_of_rules = [](const Step& step) {
    const std::string name = lower_case(split_path(step.path).second);
    return name == ".gitignore" || name == ".berthignore";
  };
  if (std::ranges::none_of(steps.copies, is_of_rules) && std::ranges::none_of(steps.removals, is_of_rules)) return;
  // One that has been synced was ignored only for this run, or is no secret.
  std::set<std::string> guarded(baseline.guarded.begin(), baseline.guarded.end());
  for (const Listed& item : host) {
    if (item.version.kind == Kind::ignored &&
        !std::ranges::binary_search(baseline.paths, item.path, in_tree_order, &Synced::path)) {
      guarded.insert(item.path);
    }
  }
  baseline.guarded.assign(guarded.begin(), guarded.end());
}

std::vector<std::string> hold_back(const Baseline& baseline, Listing& host) {
  std::vector<std::string> held;
  for (const std::string& path : baseline.guarded) {
    const auto item = std::ranges::lower_bound(host, path, in_tree_order, &Listed::path);
    if (item == host.end() || item->path != path) continue;
    if (std::exchange(item->version.kind, Kind::ignored) != Kind::ignored) held.push_back(path);
  }
  return held;
}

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
