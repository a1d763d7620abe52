#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "async/descriptor.h"

namespace berth {

// Bytes in order, both ways, for one reader and one writer at a time.
class Stream {
 public:
  virtual ~Stream() = default;

  // 0 at the end, on an error, or when closed or interrupted; nothing at the deadline.
  virtual Task<std::optional<size_t>> read_some(std::span<char> buffer, Time deadline) = 0;

  // Writes both pieces whole. False if the peer is gone, or at the deadline.
  virtual Task<bool> write(std::string_view first, std::string_view second, Time deadline) = 0;

  virtual void interrupt_read() = 0;
  virtual void end_writing() = 0;
  virtual void close() = 0;

  // The socket that carries exactly these bytes, if there is one: it lets the kernel move them without a copy.
  virtual Descriptor* socket() { return nullptr; }
  // The socket that carries them in whatever form, and whether something is off it already that `read_some` has not
  // given.
  virtual Descriptor* carrier() { return socket(); }
  virtual bool holds_unread() { return false; }
};

class SocketStream final : public Stream {
 public:
  SocketStream(Loop& loop, Fd socket) : socket_(loop, std::move(socket)) {}

  Task<std::optional<size_t>> read_some(std::span<char> buffer, Time deadline) override {
    return socket_.read_some(buffer, deadline);
  }
  Task<bool> write(std::string_view first, std::string_view second, Time deadline) override;
  void interrupt_read() override { socket_.interrupt_read(); }
  void end_writing() override;
  void close() override { socket_.close(); }
  Descriptor* socket() override { return &socket_; }

 private:
  Descriptor socket_;
  bool enlarged_ = false;
};

bool is_unix_socket(int socket);
// TCP sizes its own buffer, so it is left alone.
void enlarge_unix_socket(int socket);

}  // namespace berth
