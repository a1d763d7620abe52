#include "base/fd.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>

#include "base/error.h"

namespace berth {

Pipe make_pipe() {
  std::array<int, 2> ends{};
  check(::pipe2(ends.data(), O_CLOEXEC), "cannot make a pipe");
  return {Fd(ends[0]), Fd(ends[1])};
}

std::pair<Fd, Fd> make_socket_pair() {
  std::array<int, 2> ends{};
  check(::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()), "cannot make a socket pair");
  return {Fd(ends[0]), Fd(ends[1])};
}

Fd duplicate(int fd) { return Fd(check(::fcntl(fd, F_DUPFD_CLOEXEC, 3), "cannot duplicate descriptor {}", fd)); }

Fd open_file(const std::string& path, int flags, mode_t mode) {
  return Fd(check(::open(path.c_str(), flags | O_CLOEXEC, mode), "cannot open {}", path));
}

void enlarge_pipe(int fd) { ::fcntl(fd, F_SETPIPE_SZ, static_cast<int>(bulk_pipe_size)); }

int write_all(int fd, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(fd, bytes.data(), bytes.size());
    if (written >= 0) {
      bytes.remove_prefix(written);
    } else if (errno == EAGAIN) {
      pollfd room{.fd = fd, .events = POLLOUT};
      ::poll(&room, 1, -1);
    } else if (errno != EINTR) {
      return errno;
    }
  }
  return 0;
}

bool wait_until_readable(int fd, Time deadline) {
  pollfd ready{.fd = fd, .events = POLLIN};
  do {
    const auto left = std::clamp<Duration::rep>(-since(deadline).count(), 0, 60'000);
    if (::poll(&ready, 1, static_cast<int>(left)) > 0) return true;
  } while (Clock::now() < deadline);
  return false;
}

std::string read_up_to(int fd, size_t limit) {
  std::string content;
  std::array<char, 8192> chunk;
  while (content.size() < limit) {
    // Growing step by step would copy a large file several times.
    if (struct stat status{}; content.size() == chunk.size() && ::fstat(fd, &status) == 0) {
      content.reserve(std::min<size_t>(status.st_size, limit));
    }
    const ssize_t size = ::read(fd, chunk.data(), std::min(chunk.size(), limit - content.size()));
    if (size < 0 && errno == EINTR) continue;
    if (check(size, "cannot read") == 0) break;
    content.append(chunk.data(), size);
  }
  return content;
}

void occupy_standard_descriptors() {
  std::array<pollfd, 3> standard{{{.fd = 0}, {.fd = 1}, {.fd = 2}}};
  ::poll(standard.data(), standard.size(), 0);
  for (const pollfd& entry : standard) {
    if ((entry.revents & POLLNVAL) != 0) check(::open("/dev/null", O_RDWR), "cannot open /dev/null");
  }
}

unsigned long raise_descriptor_limit() {
  rlimit limit{};
  ::getrlimit(RLIMIT_NOFILE, &limit);
  const rlim_t previous = std::exchange(limit.rlim_cur, limit.rlim_max);
  ::setrlimit(RLIMIT_NOFILE, &limit);
  return previous;
}

}  // namespace berth
