#pragma once

#include "base/error.h"
#include "net/connection.h"
#include "protocol/session_messages.h"
#include "session/frame.h"

namespace berth {

struct Frame {
  FrameType type;
  std::string_view payload;  // Valid until the next read, like `whole`.
  std::string_view whole;
};

// Nothing if the stream ends or the deadline passes first. Fails on a frame that is too large.
Task<std::optional<Frame>> read_frame(Connection& connection, Time deadline = never);

// The server's first step: the `open` frame. A client may wait for the 101 before it sends that. Fails on any other.
Task<Frame> read_opening(Connection& connection);

// The server's last step, if it cannot go on.
Task<> refuse(Connection& connection, const Refusal& refusal);

}  // namespace berth
