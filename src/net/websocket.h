#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "net/exchange.h"

namespace berth {

// The server's end of a WebSocket, for one reader at a time. Writers take turns.
class WebSocket {
 public:
  static constexpr size_t largest_message = size_t{16} << 20;

  enum class CloseCode : std::uint16_t { normal = 1000, internal_error = 1011 };

  struct Message {
    bool text = false;
    std::string_view data;  // Valid until the next read.
  };

  struct Options {
    std::string protocol;
    std::optional<Duration> patience;  // The peer is pinged, and dropped if it is silent for this long.
  };

  // Empty if the request is no proper handshake; it has then been answered.
  static Task<std::unique_ptr<WebSocket>> accept(Loop& loop, Exchange& exchange, Options options);

  WebSocket(Loop& loop, Connection& connection);
  ~WebSocket();

  // Nothing once it is closed, by either side.
  Task<std::optional<Message>> read();
  Task<bool> write(Message message);

  // Waits up to 5 s for the peer's own close. The reason is cut to fit the frame.
  Task<> close(CloseCode code, std::string_view reason);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace berth
