#include "cli/stdio.h"

#include <fcntl.h>
#include <sys/epoll.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/uio.h>
#include <unistd.h>

#include "async/notifier.h"
#include "base/error.h"

namespace berth {

bool stdin_carries_data() {
  struct stat status{};
  if (::fstat(STDIN_FILENO, &status) < 0) return false;
  return !S_ISCHR(status.st_mode) || (status.st_rdev != makedev(1, 3) && ::isatty(STDIN_FILENO) == 0);
}

StdinReader::StdinReader(Loop& loop) {
  Fd set(check(::epoll_create1(EPOLL_CLOEXEC), "cannot watch stdin"));
  epoll_event event{.events = EPOLLIN};
  if (::epoll_ctl(set.get(), EPOLL_CTL_ADD, STDIN_FILENO, &event) == 0) watcher_.emplace(loop, std::move(set));
}

Task<size_t> StdinReader::read_some(std::span<char> buffer) {
  while (!closed_) {
    if (!watcher_) {
      co_await yield();
    } else if (!co_await watcher_->readable() || !wait_until_readable(STDIN_FILENO, Clock::now())) {
      continue;
    }
    if (closed_) break;
    const ssize_t size = ::read(STDIN_FILENO, buffer.data(), buffer.size());
    if (size >= 0 || errno != EAGAIN) co_return check(size, "cannot read stdin");
  }
  co_return 0;
}

void StdinReader::close() {
  closed_ = true;
  if (watcher_) watcher_->close();
}

Task<int> OutputWriter::write(std::string_view bytes) {
  if (!is_file_) {
    struct stat status{};
    is_file_ = ::fstat(fd_, &status) == 0 && S_ISREG(status.st_mode);
  }
  if (*is_file_) co_return write_all(fd_, bytes);

  const iovec piece{const_cast<char*>(bytes.data()), bytes.size()};
  const ssize_t written = ::pwritev2(fd_, &piece, 1, -1, RWF_NOWAIT);
  if (written > 0) bytes.remove_prefix(written);
  if (bytes.empty()) co_return 0;
  // A larger pipe means fewer switches between us and its reader.
  if (written > 0 && !std::exchange(enlarged_, true)) ::fcntl(fd_, F_SETPIPE_SZ, 1 << 20);
  co_return co_await loop_.offload([&] { return write_all(fd_, bytes); });
}

}  // namespace berth
