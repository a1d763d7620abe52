#pragma once

#include <sys/types.h>
#include <unistd.h>

#include <string>
#include <string_view>
#include <utility>

#include "base/time.h"

namespace berth {

// Sole owner of a descriptor. Code that only borrows one takes an int.
class Fd {
 public:
  Fd() = default;
  explicit Fd(int fd) noexcept : fd_(fd) {}
  Fd(Fd&& other) noexcept : fd_(other.release()) {}
  Fd& operator=(Fd other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Fd() {
    if (fd_ >= 0) ::close(fd_);  // No retry: Linux frees the number even on EINTR.
  }

  [[nodiscard]] int get() const noexcept { return fd_; }
  [[nodiscard]] int release() noexcept { return std::exchange(fd_, -1); }
  explicit operator bool() const noexcept { return fd_ >= 0; }

 private:
  int fd_ = -1;
};

struct Pipe {
  Fd read;
  Fd write;
};

// Every descriptor that these make is closed on exec.
Pipe make_pipe();
std::pair<Fd, Fd> make_socket_pair();
Fd duplicate(int fd);
Fd open_file(const std::string& path, int flags, mode_t mode = 0600);

// A pipe that keeps filling up earns a larger buffer, and so fewer switches between its two ends. Anything that is no
// pipe, or may not grow, stays as it is.
inline constexpr size_t usual_pipe_size = size_t{64} << 10;
inline constexpr size_t bulk_pipe_size = size_t{1} << 20;
void enlarge_pipe(int fd);

// Blocks until all is written, even if the descriptor is non-blocking. Returns 0 or the errno.
[[nodiscard]] int write_all(int fd, std::string_view bytes);

// Blocks. False at the deadline.
[[nodiscard]] bool wait_until_readable(int fd, Time deadline);

// Reads up to the end or to `limit` bytes, whichever comes first.
std::string read_up_to(int fd, size_t limit);

// Opens /dev/null on any of 0, 1 and 2 that is closed, so that no socket or file of ours lands there.
void occupy_standard_descriptors();

// Lifts the soft limit on open files to the hard one, and returns what it was.
unsigned long raise_descriptor_limit();

}  // namespace berth
