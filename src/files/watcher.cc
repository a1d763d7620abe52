#include "files/watcher.h"

#include <sys/inotify.h>

#include "files/path.h"

namespace berth::files {

Watcher::Watcher() : events_(check(::inotify_init1(IN_CLOEXEC), "cannot watch for changes")) {}

void Watcher::watch(int folder, const std::string& path) {
  constexpr std::uint32_t changes = IN_ATTRIB | IN_CREATE | IN_DELETE | IN_MODIFY | IN_MOVE | IN_MOVE_SELF;
  const int id = ::inotify_add_watch(events_.get(), fmt::format("/proc/self/fd/{}", folder).c_str(), changes);
  if (id < 0 && errno == ENOSPC) {
    fail(Fault::failed, "there are too many folders to watch; ignore some, or raise fs.inotify.max_user_watches");
  }
  folders_[check(id, "cannot watch ./{}", path)] = path;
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
    const std::string path = join_path(folders_[event->wd], event->len > 0 ? event->name : "");
    matters |= (event->mask & (IN_MODIFY | IN_ATTRIB)) == 0 || !overlooked_.contains(path);
    if ((event->mask & IN_IGNORED) != 0) folders_.erase(event->wd);
  }
  return matters;
}

bool Watcher::wait(Time deadline) {
  constexpr Duration quiet{20};
  constexpr Duration longest_burst{500};
  do {
    if (Clock::now() >= deadline || !wait_until_readable(events_.get(), deadline)) return false;
  } while (!read_events());
  for (const Time end = after(longest_burst); Clock::now() < end && wait_until_readable(events_.get(), after(quiet));) {
    read_events();
  }
  return true;
}

}  // namespace berth::files
