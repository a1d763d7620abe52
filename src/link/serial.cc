#include "link/serial.h"

#include "async/together.h"
#include "base/error.h"
#include "base/ids.h"
#include "net/socket.h"

namespace berth {
namespace {

constexpr size_t nonce_size = 16;
// With no caller the port is always ready, so there is nothing to wait on.
constexpr std::chrono::milliseconds no_caller_pause(20);
// Said by a guest that has just opened its port, and so may have missed a greeting.
const std::string just_opened(nonce_size, '-');

// As text, the mark is on the kernel's command line, which a user may well paste or copy.
std::string for_the_wire(std::string mark) {
  for (char& letter : mark) letter = static_cast<char>(~letter);
  return mark;
}

Task<> carry(std::shared_ptr<Multiplexer> streams, std::unique_ptr<Connection> pipe) {
  const auto receive = [&]() -> Task<> {
    while (streams->receive(pipe->take(pipe->buffered().size())) && co_await pipe->fill() == Connection::Filled::more)
      continue;
  };
  const auto send = [&]() -> Task<> {
    for (std::string bytes; !(bytes = co_await streams->next_output()).empty() && co_await pipe->write(bytes);)
      continue;
  };
  co_await together(receive(), send(), [&] {
    streams->close();
    pipe->close();
  });
}

class PortServer {
 public:
  PortServer(Loop& loop, Fd port, std::string mark, std::function<void(Fd)> on_stream)
      : loop_(loop),
        port_(loop, std::move(port)),
        mark_(std::move(mark)),
        on_stream_(std::move(on_stream)),
        greeting_(mark_ + just_opened) {}

  Task<> receive() {
    std::string buffer(size_t{64} << 10, '\0');
    while (true) {
      // A read gives one of the port's buffers, and a greeting is written alone, so it is never cut in two.
      std::string_view bytes(buffer.data(), (co_await port_.read_some(buffer)).value_or(0));
      if (bytes.empty()) {
        // A caller's greeting can be read before the kernel has heard that there is a caller.
        if (streams_ && answered_) streams_->close();
        co_await sleep_for(no_caller_pause);
      }
      while (const void* found = ::memmem(bytes.data(), bytes.size(), mark_.data(), mark_.size())) {
        bytes.remove_prefix(static_cast<const char*>(found) - bytes.data());
        start_afresh(bytes.substr(0, mark_.size() + nonce_size));
        bytes.remove_prefix(greeting_.size());
      }
      if (streams_) streams_->receive(bytes);
    }
  }

  Task<> send() {
    while (true) {
      const auto streams = streams_;
      std::string bytes = std::exchange(greeting_, {});
      if (bytes.empty() && streams) bytes = co_await streams->next_output();
      if (bytes.empty() && streams == streams_) co_await greeted_.wait();
      for (std::string_view rest = bytes; !rest.empty() && streams == streams_;) {
        const ssize_t size = ::write(port_.get(), rest.data(), rest.size());
        if (size > 0) {
          rest.remove_prefix(size);
        } else if (streams && streams->closed()) {
          break;
        } else if (streams && !answered_) {
          co_await sleep_for(no_caller_pause);
        } else {
          co_await port_.maybe_writable();
        }
      }
      if (streams == streams_) answered_ = true;
    }
  }

 private:
  void start_afresh(std::string_view greeting) {
    if (streams_) streams_->close();
    streams_ = std::make_shared<Multiplexer>(loop_, on_stream_);
    greeting_ = greeting;
    answered_ = false;
    greeted_.notify_all();
  }

  Loop& loop_;
  Descriptor port_;
  std::string mark_;
  std::function<void(Fd)> on_stream_;
  std::string greeting_;  // Until it has been said.
  bool answered_ = false;
  Notifier greeted_;
  std::shared_ptr<Multiplexer> streams_;
};

}  // namespace

SerialLink::SerialLink(Loop& loop, std::string socket, std::string mark)
    : loop_(loop), socket_(std::move(socket)), mark_(for_the_wire(std::move(mark))) {}

Task<> SerialLink::establish(Time deadline) {
  const auto turn = co_await dialling_.take();
  if (streams_ && !streams_->closed()) co_return;
  auto pipe = co_await connect_unix(loop_, socket_);
  std::string greeting = mark_ + random_hex(nonce_size);
  co_await pipe->write(greeting, deadline);
  for (size_t at = 0; (at = pipe->buffered().find(greeting)) != 0;) {
    if (at != std::string_view::npos) {
      pipe->take(at);
      continue;
    }
    if (const size_t opened = pipe->buffered().find(mark_ + just_opened); opened != std::string_view::npos) {
      pipe->take(opened + greeting.size());
      greeting = mark_ + random_hex(nonce_size);
      co_await pipe->write(greeting, deadline);
      continue;
    }
    pipe->take(pipe->buffered().size() - std::min(pipe->buffered().size(), greeting.size()));
    if (Clock::now() > deadline || co_await pipe->fill(deadline) != Connection::Filled::more) {
      fail(Fault::unavailable, "the guest does not answer");
    }
  }
  pipe->take(greeting.size());
  streams_ = std::make_shared<Multiplexer>(loop_, nullptr);
  loop_.spawn(carry(streams_, std::move(pipe)));
}

Task<std::unique_ptr<Connection>> SerialLink::open() {
  co_await establish(after(std::chrono::seconds(10)));
  co_return std::make_unique<Connection>(loop_, streams_->open_stream());
}

void SerialLink::close() {
  if (streams_) streams_->close();
}

Task<> serve_serial_port(Loop& loop, Fd port, std::string mark, std::function<void(Fd)> on_stream) {
  PortServer server(loop, std::move(port), for_the_wire(std::move(mark)), std::move(on_stream));
  co_await together(server.receive(), server.send(), [] {});
}

}  // namespace berth
