#include "files/watcher.h"

#include <sys/inotify.h>

#include "files/path.h"

namespace berth::files {

Watcher::Watcher() : events_(check(::inotify_init1(IN_CLOEXEC), "cannot watch for changes")) {}

int Watcher::add_watch(const std::string& folder) {
  constexpr std::uint32_t changes = IN_ATTRIB | IN_CREATE | IN_DELETE | IN_MODIFY | IN_MOVE | IN_MOVE_SELF;
  const int id = ::inotify_add_watch(events_.get(), folder.c_str(), changes | IN_ONLYDIR);
  if (id < 0 && errno == ENOSPC) {
    fail(Fault::failed, "there are too many folders to watch; ignore some, or raise fs.inotify.max_user_watches");
  }
  return id;
}

void Watcher::watch(int folder, const std::string& path) {
  folders_[check(add_watch(fmt::format("/proc/self/fd/{}", folder)), "cannot watch ./{}", path)] = path;
}

// By its folder, since git and editors replace a file. If that is missing, by the nearest one above.
void Watcher::watch_name(const std::filesystem::path& path) {
  for (std::filesystem::path rest = path; rest.has_relative_path(); rest = rest.parent_path()) {
    const int id = add_watch(rest.parent_path());
    if (id < 0) continue;
    has_new_name_ |= names_.emplace(id, rest.filename()).second;
    return;
  }
}

void Watcher::watch_file(const std::string& path) {
  // A device is no source of rules, and /dev/null is written to all the time.
  std::error_code unreachable;
  if (std::filesystem::is_character_file(path, unreachable)) return;
  watch_name(path);
  watch_name(std::filesystem::weakly_canonical(path, unreachable));
}

void Watcher::overlook_ignored(const Listing& listing) {
  overlooked_.clear();
  for (const Listed& item : listing) {
    if (item.version.kind == Kind::ignored || item.version.kind == Kind::reserved) overlooked_.insert(item.path);
  }
}

bool Watcher::read_events() {
  alignas(inotify_event) std::array<char, size_t{64} << 10> records;
  const ssize_t size = check(::read(events_.get(), records.data(), records.size()), "cannot watch for changes");
  bool matters = false;
  for (size_t at = 0; std::cmp_less(at, size);) {
    const auto* event = reinterpret_cast<const inotify_event*>(&records.at(at));
    at += sizeof *event + event->len;
    const std::string name = event->len > 0 ? event->name : "";
    matters |= (event->mask & (IN_Q_OVERFLOW | IN_IGNORED | IN_MOVE_SELF)) != 0 || names_.contains({event->wd, name});
    if (const auto folder = folders_.find(event->wd); folder != folders_.end()) {
      matters |= (event->mask & (IN_MODIFY | IN_ATTRIB)) == 0 || !overlooked_.contains(join_path(folder->second, name));
    }
    if ((event->mask & IN_IGNORED) == 0) continue;
    folders_.erase(event->wd);
    names_.erase(names_.lower_bound({event->wd, ""}), names_.lower_bound({event->wd + 1, ""}));
  }
  return matters;
}

bool Watcher::wait(Time deadline) {
  constexpr Duration quiet{20};
  constexpr Duration longest_burst{500};
  if (std::exchange(has_new_name_, false)) return true;
  while (true) {
    if (!wait_until_readable(events_.get(), deadline)) return false;
    if (read_events()) break;
    if (Clock::now() >= deadline) return false;
  }
  for (const Time end = after(longest_burst); Clock::now() < end && wait_until_readable(events_.get(), after(quiet));) {
    read_events();
  }
  return true;
}

}  // namespace berth::files
