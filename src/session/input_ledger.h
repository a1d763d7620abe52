#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <string>
#include <string_view>

#include "session/frame.h"

namespace berth {

// The sender's side of numbered input: each frame is kept until the agent has taken it, and sent again on resuming.
class InputLedger {
 public:
  void add(FrameType type, std::string_view payload);

  // How many bytes of stdin may be added now.
  [[nodiscard]] size_t room() const;

  // The first frame that has not been sent on this connection, which then counts as sent. It is shared, since a
  // false acknowledgement could drop it while it is being written.
  std::shared_ptr<const std::string> take_unsent();
  [[nodiscard]] bool has_unsent() const { return sent_ < kept_.size(); }

  // Fails if the agent claims frames that were never added.
  void acknowledge(InputAck ack);

  // Starts over for a new connection, and gives the number of the first frame that it will carry.
  std::uint64_t rewind();

  // Whether the agent has taken all, and passed it on.
  [[nodiscard]] bool settled() const { return kept_.empty() && agent_.bytes_waiting == 0; }
  [[nodiscard]] std::uint64_t frames_taken() const { return agent_.frames_taken; }
  [[nodiscard]] std::uint64_t frames_added() const { return agent_.frames_taken + kept_.size(); }

 private:
  std::deque<std::shared_ptr<const std::string>> kept_;
  size_t kept_bytes_ = 0;
  size_t sent_ = 0;
  InputAck agent_;
};

}  // namespace berth
