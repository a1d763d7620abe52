#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "base/home.h"
#include "net/connection.h"
#include "net/http_client.h"
#include "net/socket.h"

namespace berth {

class RemoteDaemon;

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
  // The URL is https://HOST[:PORT][/PREFIX], or http:// on loopback. If a file of certificates is given, they are
  // trusted in place of the system's.
  static Endpoint remote(std::string_view url, std::string token, const std::string& trusted = {});

  // Nothing if it is remote.
  [[nodiscard]] const std::optional<Home>& home() const { return home_; }
  // Gives the request what this daemon needs of it: its host, its prefix and the token.
  void address(HttpRequest& request) const;
  [[nodiscard]] std::string daemon_program() const;

  // Fails with Fault::unavailable, or with the reason why the daemon did not start.
  Task<std::unique_ptr<Connection>> connect(Loop& loop, Start start) const;
  // The same, for a caller that blocks on the stream's socket.
  Task<std::unique_ptr<Connection>> connect_as_socket(Loop& loop, Start start) const;

 private:
  std::optional<Home> home_;
  std::string program_;
  std::shared_ptr<const RemoteDaemon> remote_;
  std::string token_;
};

}  // namespace berth
