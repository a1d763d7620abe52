#include "cli/stdio.h"

#include <fcntl.h>
#include <linux/major.h>
#include <sys/epoll.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/uio.h>
#include <unistd.h>

#include "async/notifier.h"
#include "base/error.h"

namespace berth {
namespace {

// An epoll set that turns readable when `fd` is ready. Nothing for a file, which always is.
std::optional<Descriptor> watch(Loop& loop, int fd, std::uint32_t events) {
  Fd set(check(::epoll_create1(EPOLL_CLOEXEC), "cannot watch descriptor {}", fd));
  epoll_event event{.events = events};
  if (::epoll_ctl(set.get(), EPOLL_CTL_ADD, fd, &event) < 0) return std::nullopt;
  return Descriptor(loop, std::move(set));
}

// A terminal refuses RWF_NOWAIT, but one that is opened anew can be non-blocking for us alone.
Fd reopen_if_terminal(int fd, const struct stat& status) {
  if (!S_ISCHR(status.st_mode) || major(status.st_rdev) != UNIX98_PTY_SLAVE_MAJOR) return {};
  if ((::fcntl(fd, F_GETFL) & O_ACCMODE) == O_RDONLY) return {};
  return Fd(::open(fmt::format("/proc/self/fd/{}", fd).c_str(), O_WRONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC));
}

}  // namespace

bool stdin_carries_data() {
  struct stat status{};
  if (::fstat(STDIN_FILENO, &status) < 0) return false;
  return !S_ISCHR(status.st_mode) || (status.st_rdev != makedev(1, 3) && ::isatty(STDIN_FILENO) == 0);
}

bool stderr_is_stdout() {
  struct stat out{};
  struct stat err{};
  return ::fstat(STDOUT_FILENO, &out) == 0 && ::fstat(STDERR_FILENO, &err) == 0 && out.st_dev == err.st_dev &&
         out.st_ino == err.st_ino;
}

StdinReader::StdinReader(Loop& loop) : watcher_(watch(loop, STDIN_FILENO, EPOLLIN)) {}

Task<size_t> StdinReader::read_some(std::span<char> buffer) {
  while (!closed_) {
    if (!watcher_) {
      co_await yield();
    } else if (!co_await watcher_->maybe_readable() || !wait_until_readable(STDIN_FILENO, Clock::now())) {
      continue;
    }
    if (closed_) break;
    const ssize_t size = ::read(STDIN_FILENO, buffer.data(), buffer.size());
    if (std::cmp_equal(size, usual_pipe_size) && !std::exchange(enlarged_, true)) enlarge_pipe(STDIN_FILENO);
    if (size >= 0 || errno != EAGAIN) co_return check(size, "cannot read stdin");
  }
  co_return 0;
}

void StdinReader::close() {
  closed_ = true;
  if (watcher_) watcher_->close();
}

OutputWriter::OutputWriter(Loop& loop, int fd) : loop_(loop), fd_(fd) {
  struct stat status{};
  if (::fstat(fd, &status) == 0) type_ = status.st_mode & S_IFMT;
  terminal_ = reopen_if_terminal(fd, status);
}

Task<int> OutputWriter::write(std::string_view bytes) {
  if (type_ == S_IFREG) co_return write_all(fd_, bytes);
  const iovec piece{const_cast<char*>(bytes.data()), bytes.size()};
  const ssize_t written = terminal_ ? ::writev(terminal_.get(), &piece, 1) : ::pwritev2(fd_, &piece, 1, -1, RWF_NOWAIT);
  bytes.remove_prefix(std::max<ssize_t>(written, 0));
  if (bytes.empty()) co_return 0;
  co_return co_await loop_.offload([&] { return write_all(fd_, bytes); });
}

Task<size_t> OutputWriter::splice_from(Descriptor& socket, size_t most) {
  if (type_ != S_IFIFO || most == 0) co_return 0;
  if (!watcher_) {
    watcher_.emplace(watch(loop_, fd_, EPOLLOUT).value());
    enlarge_pipe(fd_);
  }
  while (true) {
    const ssize_t moved = ::splice(socket.get(), nullptr, fd_, nullptr, most, SPLICE_F_NONBLOCK);
    if (moved >= 0 || errno != EAGAIN) co_return std::max<ssize_t>(moved, 0);
    const bool pipe_is_full = wait_until_readable(socket.get(), Clock::now());
    if (!co_await (pipe_is_full ? *watcher_ : socket).maybe_readable()) co_return 0;
  }
}

}  // namespace berth
