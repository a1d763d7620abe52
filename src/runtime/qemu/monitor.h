#pragma once

#include <memory>
#include <string>

#include "async/loop.h"
#include "net/connection.h"

namespace berth {

// A conversation with QEMU, in QMP. QEMU takes one at a time. Each call fails with QEMU's own words.
class Monitor {
 public:
  // The patience is for each answer.
  static Task<Monitor> open(Loop& loop, std::string socket, Duration patience = std::chrono::minutes(2));

  // Gives the `status` of its answer, if that has one.
  Task<std::string> execute(std::string command, std::string arguments = "{}");

  Task<> add_serial_port(size_t number, Fd socket);

  Task<> begin_migration(Fd to);
  // Either way.
  Task<> finish_migration();

 private:
  Monitor(std::unique_ptr<Connection> connection, Duration patience)
      : connection_(std::move(connection)), patience_(patience) {}

  Task<std::string> read_answer(std::string command);
  Task<> hand_over(std::string name, Fd fd);

  std::unique_ptr<Connection> connection_;
  Duration patience_;
};

}  // namespace berth
