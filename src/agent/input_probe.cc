#include "agent/input_probe.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <termios.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <filesystem>
#include <map>
#include <set>
#include <vector>

#include "base/file.h"
#include "base/process.h"
#include "base/text.h"

namespace berth {
namespace {

// A probe looks at no more processes, threads and descriptors than this in all, whatever the job has made.
constexpr int most_probe_looks = 4096;
constexpr std::uint32_t most_polled_descriptors = 1024;

// How a system call's first arguments name the descriptors that it waits for.
enum class CallShape : std::uint8_t { read, select, poll, epoll, restart };
struct WaitingCall {
  long number;
  CallShape shape;
};
constexpr auto waiting_calls = std::to_array<WaitingCall>({
    {SYS_read, CallShape::read},
    {SYS_readv, CallShape::read},
    {SYS_preadv2, CallShape::read},
    {SYS_splice, CallShape::read},
    {SYS_pselect6, CallShape::select},
    {SYS_ppoll, CallShape::poll},
    {SYS_epoll_pwait, CallShape::epoll},
    {SYS_restart_syscall, CallShape::restart},
#ifdef SYS_epoll_pwait2
    {SYS_epoll_pwait2, CallShape::epoll},
#endif
#ifdef SYS_poll  // arm64 has none of these three.
    {SYS_select, CallShape::select},
    {SYS_poll, CallShape::poll},
    {SYS_epoll_wait, CallShape::epoll},
#endif
});

std::string proc_text(pid_t task, std::string_view file) {
  return try_read_file(fmt::format("/proc/{}/{}", task, file)).value_or("");
}

std::uint64_t hex_value(std::string_view text) {
  if (text.starts_with("0x")) text.remove_prefix(2);
  std::uint64_t value = 0;
  std::from_chars(text.begin(), text.end(), value, 16);
  return value;
}

std::vector<pid_t> ids_in_folder(const std::string& folder) {
  std::vector<pid_t> ids;
  std::error_code gone;
  for (std::filesystem::directory_iterator entry(folder, gone), end; entry != end; entry.increment(gone)) {
    if (const auto id = parse_number<pid_t>(entry->path().filename().native())) ids.push_back(*id);
  }
  return ids;
}

// As many of the items as can be read.
template <class Item>
std::vector<Item> peek_array(pid_t thread, std::uint64_t address, size_t count) {
  std::vector<Item> items(count);
  const Fd memory(::open(fmt::format("/proc/{}/mem", thread).c_str(), O_RDONLY | O_CLOEXEC));
  const ssize_t size = ::pread(memory.get(), items.data(), count * sizeof(Item), static_cast<off_t>(address));
  items.resize(std::max<ssize_t>(size, 0) / sizeof(Item));
  return items;
}

// The descriptors that a thread blocked in a call with these two first arguments would like to read.
std::vector<int> awaited_descriptors(pid_t thread, CallShape shape, std::uint64_t first, std::uint64_t second) {
  std::vector<int> found;
  const auto capped = [](std::uint32_t count) { return std::min(count, most_polled_descriptors); };
  switch (shape) {
    case CallShape::read: return {static_cast<int>(first)};
    case CallShape::select: {
      const auto bits = peek_array<std::uint8_t>(thread, second, (capped(first) + 7) / 8);
      for (size_t fd = 0; fd < capped(first) && fd / 8 < bits.size(); ++fd) {
        if (((bits[fd / 8] >> (fd % 8)) & 1) != 0) found.push_back(static_cast<int>(fd));
      }
      break;
    }
    case CallShape::restart:
      // A poll that was stopped or frozen goes on under this number, and so does a sleep.
      if (proc_text(thread, "wchan").find("poll") == std::string::npos) break;
      [[fallthrough]];
    case CallShape::poll:
      for (const pollfd& entry : peek_array<pollfd>(thread, first, capped(second))) {
        if ((entry.events & (POLLIN | POLLRDNORM)) != 0) found.push_back(entry.fd);
      }
      break;
    case CallShape::epoll: {
      const std::string watches = proc_text(thread, fmt::format("fdinfo/{}", static_cast<int>(first)));
      for (const std::string_view line : split(watches, '\n')) {
        const auto words = split(line, ' ');  // As in "tfd: 0 events: 19 data: 0".
        if (words.size() < 4 || words[0] != "tfd:" || (hex_value(words[3]) & (EPOLLIN | EPOLLRDNORM)) == 0) continue;
        found.push_back(parse_number<int>(words[1]).value_or(-1));
      }
    }
  }
  return found;
}

class ForegroundJob {
 public:
  ForegroundJob(pid_t group, pid_t session, dev_t terminal) : group_(group), session_(session), terminal_(terminal) {
    static const bool kernel_lists_children = path_exists("/proc/thread-self/children");
    if (kernel_lists_children) walk({group, session});
    // What is left of a job whose leader has gone may have no ancestor in the session.
    if (members_.empty() && (::kill(-group, 0) == 0 || errno != ESRCH)) {
      std::vector<pid_t> everyone = ids_in_folder("/proc");
      std::erase_if(everyone, [&](pid_t pid) { return ::getpgid(pid) != group; });
      walk(std::move(everyone));
    }
  }

  // A reader outranks a poller, such as the TUI that started it.
  [[nodiscard]] InputProbe verdict() const {
    InputProbe probe;
    for (const auto& [pid, member] : members_) probe.wait = std::max(probe.wait, member.wait);
    if (probe.wait == InputProbe::Wait::no) return probe;
    probe.others_work = std::ranges::any_of(members_, [&](const auto& entry) {
      const Member& member = entry.second;
      if (member.wait != InputProbe::Wait::no) return member.wait == probe.wait && member.runnable;
      return (member.runnable || (member.live && !member.listens)) && descends_from_waiter(member, probe.wait);
    });
    return probe;
  }

 private:
  struct Member {
    pid_t parent = 0;
    InputProbe::Wait wait = InputProbe::Wait::no;
    bool runnable = false;
    bool live = false;     // Neither stopped nor a zombie.
    bool listens = false;  // On something else, as an idle language server does.
  };

  bool may_look() { return looks_left_-- > 0; }

  void walk(std::vector<pid_t> queue) {
    std::set<pid_t> seen;
    for (size_t next = 0; next < queue.size() && may_look(); ++next) {
      const pid_t pid = queue[next];
      if (!seen.insert(pid).second || ::getsid(pid) != session_) continue;
      const bool in_job = ::getpgid(pid) == group_;
      for (const pid_t thread : ids_in_folder(fmt::format("/proc/{}/task", pid))) {
        if (!may_look()) return;
        if (in_job) inspect(thread, members_[pid]);
        const std::string children = proc_text(pid, fmt::format("task/{}/children", thread));
        for (const auto child : split(children, ' ')) {
          if (const auto id = parse_number<pid_t>(child)) queue.push_back(*id);
        }
      }
    }
  }

  void inspect(pid_t thread, Member& member) {
    const auto status = read_process_status(thread);
    if (!status) return;
    member.parent = status->parent;
    member.runnable |= status->state == 'R';
    member.live |= status->state == 'R' || status->state == 'S' || status->state == 'D';
    // A stopped thread still shows the call that it was in.
    if (status->state == 'S') member.wait = std::max(member.wait, wait_of(thread, member));
  }

  InputProbe::Wait wait_of(pid_t thread, Member& member) {
    const std::string line = proc_text(thread, "syscall");
    const auto words = split(line, ' ');
    if (words.size() < 3) return InputProbe::Wait::no;
    const auto* call =
        std::ranges::find(waiting_calls, parse_number<long>(words[0]).value_or(-1), &WaitingCall::number);
    if (call == waiting_calls.end()) return InputProbe::Wait::no;
    for (const int fd : awaited_descriptors(thread, call->shape, hex_value(words[1]), hex_value(words[2]))) {
      if (!may_look()) break;
      member.listens = true;
      if (is_terminal(thread, fd))
        return call->shape == CallShape::read ? InputProbe::Wait::reads : InputProbe::Wait::polls;
    }
    return InputProbe::Wait::no;
  }

  [[nodiscard]] bool is_terminal(pid_t thread, int fd) const {
    struct statx file{};
    const std::string path = fmt::format("/proc/{}/fd/{}", thread, fd);
    // The descriptor may be of a network file system that does not answer.
    if (::statx(AT_FDCWD, path.c_str(), AT_STATX_DONT_SYNC, STATX_TYPE, &file) < 0) return false;
    const dev_t device = makedev(file.stx_rdev_major, file.stx_rdev_minor);
    const dev_t dev_tty = makedev(5, 0);
    return S_ISCHR(file.stx_mode) && (device == terminal_ || device == dev_tty);
  }

  [[nodiscard]] bool descends_from_waiter(Member member, InputProbe::Wait wait) const {
    // Counted, since pids that were reused during the walk could form a ring.
    for (size_t step = 0; step < members_.size() && members_.contains(member.parent); ++step) {
      member = members_.at(member.parent);
      if (member.wait == wait) return true;
    }
    return false;
  }

  pid_t group_;
  pid_t session_;
  dev_t terminal_;
  int looks_left_ = most_probe_looks;
  std::map<pid_t, Member> members_;
};

}  // namespace

InputProbe probe_input(int terminal_master) noexcept {
  // First, so that whoever the input wakes is no longer seen asleep.
  if (unread_input(terminal_master) > 0) return {};
  const pid_t group = ::tcgetpgrp(terminal_master);
  const pid_t session = ::tcgetsid(terminal_master);
  unsigned device = 0;
  if (group <= 0 || session <= 0 || ::ioctl(terminal_master, TIOCGDEV, &device) < 0) return {};
  try {
    return ForegroundJob(group, session, device).verdict();
  } catch (const std::exception&) {
    return {};
  }
}

size_t unread_input(int terminal_master) noexcept {
  // Not kept open, or the master would never learn that the program has closed its side.
  const Fd slave(::ioctl(terminal_master, TIOCGPTPEER, O_RDONLY | O_NOCTTY | O_NONBLOCK | O_CLOEXEC));
  if (!slave) return 0;
  // A kernel worker delivers what the master writes. A poll waits for that worker, and FIONREAD does not.
  pollfd delivery{.fd = slave.get(), .events = POLLIN};
  ::poll(&delivery, 1, 0);
  int count = 0;
  return ::ioctl(slave.get(), FIONREAD, &count) < 0 ? 0 : count;
}

}  // namespace berth
