#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "net/stream.h"

namespace berth {

// A stream with a read buffer, so that one protocol can hand it to the next with nothing lost.
// Each view of the buffer is valid until the next read.
class Connection {
 public:
  enum class Filled : std::uint8_t { more, end, late };

  explicit Connection(std::unique_ptr<Stream> stream) : stream_(std::move(stream)) {}
  Connection(Loop& loop, Fd socket) : Connection(std::make_unique<SocketStream>(loop, std::move(socket))) {}

  [[nodiscard]] Stream& stream() { return *stream_; }
  void close() { stream_->close(); }
  // For all that uses it, it is then as if the peer had gone.
  void cut();
  // Before any byte has passed: from here on they go through a Layer, which takes over the stream.
  template <class Layer, class... Arguments>
  Layer& add_layer(Arguments&... arguments) {
    stream_ = std::make_unique<Layer>(std::move(stream_), arguments...);
    return static_cast<Layer&>(*stream_);
  }
  // Whether it is open with nothing to read, as one must be to carry another request.
  [[nodiscard]] bool is_quiet();
  // Known even while what it sent before is unread.
  [[nodiscard]] bool peer_has_left();

  [[nodiscard]] std::string_view buffered() const { return {buffer_.get() + begin_, end_ - begin_}; }
  std::string_view take(size_t size);

  // Reads once more. The buffer grows as needed, so the caller bounds how much it leaves there.
  Task<Filled> fill(Time deadline = never, size_t most = SIZE_MAX);

  // False if the stream ends or the deadline passes before that much is buffered.
  Task<bool> fill_to(size_t size, Time deadline = never);

  // Without its newline; nothing at the end. Fails at the deadline, or if the line is longer than `limit`.
  Task<std::optional<std::string_view>> read_line(size_t limit, Time deadline = never);

  // Until reading is resumed, a read that is under way and every later one meets the end.
  void interrupt_reading();
  void resume_reading() { interrupted_ = false; }

  // Holds the bytes back until the next write, so that the peer wakes once for both.
  void defer(std::string_view bytes) { deferred_ += bytes; }
  Task<bool> write(std::string_view bytes = {}, Time deadline = never);

 private:
  void reserve(size_t wanted);

  std::unique_ptr<Stream> stream_;
  std::unique_ptr<char[]> buffer_;  // NOLINT(modernize-avoid-c-arrays): a vector would touch every page.
  size_t capacity_ = 0;
  size_t begin_ = 0;
  size_t end_ = 0;
  bool interrupted_ = false;
  std::string deferred_;
};

}  // namespace berth
