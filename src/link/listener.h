#pragma once

#include <cstdint>
#include <string>

#include "net/socket.h"

namespace berth {

// The agent's end of a link.
class Listener {
 public:
  // What a caller must show.
  enum class Guard : std::uint8_t {
    owner,    // A Unix socket: the kernel says who calls.
    token,    // Anyone may be able to dial it.
    nothing,  // An inherited Unix socket: whoever passed it in chose who can reach it.
  };

  // unix:PATH, tcp:HOST:PORT or fd:N. Fails on anything else.
  static Guard guard_of(std::string_view address);

  Listener(Loop& loop, std::string_view address);
  Listener(const Listener&) = delete;
  ~Listener();

  [[nodiscard]] Guard guard() const { return guard_; }

  // With the port that was picked, if it was 0.
  [[nodiscard]] const std::string& address() const { return address_; }

  Task<> serve(ServeConnection serve) { return accept_connections(loop_, socket_, std::move(serve)); }

 private:
  Loop& loop_;
  Guard guard_;
  std::string address_;
  Descriptor socket_;
};

}  // namespace berth
