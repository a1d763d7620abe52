#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "base/home.h"
#include "net/connection.h"
#include "net/socket.h"

namespace berth {

// Where a daemon is, and how to get a connection to it.
class Endpoint {
 public:
  // What to do if the local daemon does not answer.
  enum class Start : std::uint8_t {
    no,
    if_crashed,  // Not if somebody stopped it.
    yes,
  };

  // The daemon at BERTH_API with BERTH_TOKEN, else the one of BERTH_HOME.
  static Endpoint from_environment();
  // `program` is the berthd to start; if empty, the one beside the running program, else the one on PATH.
  static Endpoint local(Home home, std::string program = {});
  static Endpoint remote(std::string_view url, std::string token);

  // Nothing if it is remote.
  [[nodiscard]] const std::optional<Home>& home() const { return home_; }
  [[nodiscard]] const std::string& token() const { return token_; }
  [[nodiscard]] std::string daemon_program() const;

  // Fails with Fault::unavailable, or with the reason why the daemon did not start.
  Task<std::unique_ptr<Connection>> connect(Loop& loop, Start start) const;

 private:
  std::optional<Home> home_;
  std::string program_;
  TcpAddress address_;
  std::string token_;
};

}  // namespace berth
