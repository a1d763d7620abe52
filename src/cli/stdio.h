#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "async/descriptor.h"
#include "async/loop.h"

// Stdin, stdout and stderr are shared with other programs, so they are never made non-blocking.
namespace berth {

// False for a terminal and for /dev/null.
bool stdin_carries_data();
// As on a terminal, or after 2>&1.
bool stderr_is_stdout();

class StdinReader {
 public:
  explicit StdinReader(Loop& loop);

  // 0 at the end, or once closed. Fails if stdin cannot be read.
  Task<size_t> read_some(std::span<char> buffer);
  void close();

 private:
  std::optional<Descriptor> watcher_;
  bool closed_ = false;
  bool enlarged_ = false;
};

// Writes without holding up the loop, so that signals are still passed on while the reader is slow.
class OutputWriter {
 public:
  OutputWriter(Loop& loop, int fd);

  // 0 or the errno.
  Task<int> write(std::string_view bytes);
  // Moves bytes into a pipe without copying them. 0 if it cannot, for any reason.
  Task<size_t> splice_from(Descriptor& socket, size_t most);

 private:
  Loop& loop_;
  int fd_;
  mode_t type_ = 0;
  Fd terminal_;
  std::optional<Descriptor> watcher_;
};

}  // namespace berth
