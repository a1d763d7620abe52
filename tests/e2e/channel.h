#pragma once

#include <string>
#include <string_view>

#include "base/fd.h"
#include "base/process.h"
#include "base/units.h"

namespace berth::test {

// How long a test waits for anything. It is only there to end a test that hangs.
inline const Duration patience = parse_duration(environment_variable("BERTH_TEST_PATIENCE").value_or("3m"));

// A socket, pipe or terminal that a test talks on. Each read blocks, and fails if what it waits for does not come.
class Channel {
 public:
  explicit Channel(Fd fd) : fd_(std::move(fd)) {}
  static Channel to_socket(const std::string& path);
  static Channel to_port(int port);

  [[nodiscard]] int fd() const { return fd_.get(); }
  // False if the peer has gone.
  bool send(std::string_view bytes) { return write_all(fd_.get(), bytes) == 0; }
  void close() { fd_ = Fd(); }

  std::string read(size_t size);
  // Up to and with the marker.
  std::string read_until(std::string_view marker);
  std::string read_line() { return read_until("\n"); }
  std::string read_to_end();

 private:
  bool fill(Time deadline);

  Fd fd_;
  std::string buffer_;
};

}  // namespace berth::test
