#pragma once

#include <memory>
#include <string>

#include "async/loop.h"
#include "net/connection.h"

namespace berth {

// A conversation with QEMU, in QMP. QEMU takes one at a time. Each call fails with QEMU's own words.
class Monitor {
 public:
  // Whether memory that lies in a shared file is left out of a migration.
  enum class Memory : std::uint8_t { in_file, in_stream };

  static Task<Monitor> open(Loop& loop, std::string socket);

  // Gives the `status` of its answer, if that has one.
  Task<std::string> execute(std::string command, std::string arguments = "{}");

  Task<> begin_sending(int to, Memory memory) { return begin_migration("migrate", to, memory); }
  Task<> begin_receiving(int from, Memory memory) { return begin_migration("migrate-incoming", from, memory); }
  Task<> finish_migration();

 private:
  explicit Monitor(std::unique_ptr<Connection> connection) : connection_(std::move(connection)) {}

  Task<std::string> read_answer(std::string command);
  Task<> begin_migration(std::string command, int fd, Memory memory);

  std::unique_ptr<Connection> connection_;
};

}  // namespace berth
