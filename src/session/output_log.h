#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "session/frame.h"

namespace berth {

// A position counts the bytes of all frames, headers included, that the session has ever logged.
using Position = std::uint64_t;
// For a reader that wants a keyframe, and nothing before it.
inline constexpr Position from_now = UINT64_MAX;

struct LogBounds {
  Position begin = 0;  // Of the oldest frame that is still held.
  Position end = 0;
  bool operator==(const LogBounds&) const = default;
};

// The newest frames of a session, in a ring. Making room drops the oldest; to keep them, the caller does not write.
// It borrows the memory and the bounds, which together are all its state.
class OutputLog {
 public:
  OutputLog(std::span<char> ring, LogBounds& bounds) : ring_(ring), bounds_(bounds) {}

  // Room for the payload of the next frame: between 1 and `most` bytes. Fill it, then commit.
  std::span<char> prepare(size_t most);
  void commit(FrameType type, size_t length);

  void append(FrameType type, std::string_view payload);

  // The bytes from `from` up to `to` or to the ring's edge, whichever is nearer. Valid until they are dropped.
  [[nodiscard]] std::string_view view(Position from, Position to) const;
  [[nodiscard]] std::string copy(Position from, Position to) const;

  // The end of the last frame that ends by `limit`, walking from the frame at `from`.
  [[nodiscard]] Position last_boundary(Position from, Position limit) const;

 private:
  [[nodiscard]] Position frame_end(Position start) const;
  void make_room(size_t length);
  void store(Position at, std::string_view bytes);

  std::span<char> ring_;
  LogBounds& bounds_;
};

}  // namespace berth
