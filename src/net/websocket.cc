#include "net/websocket.h"

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/redirect_error.hpp>
#include <boost/beast/core/buffers_to_string.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/websocket/stream.hpp>

#include "async/turns.h"
#include "base/text.h"

namespace berth {
namespace {

namespace asio = boost::asio;
namespace beast = boost::beast;
using beast::error_code;

// A Connection in the shape that Beast wants of a socket.
class BeastSocket {
 public:
  using executor_type = Executor;

  BeastSocket(Loop& loop, Connection& connection) : executor_(loop.executor()), connection_(connection) {}

  executor_type get_executor() { return executor_; }

  template <class Buffers, class Handler>
  void async_read_some(const Buffers& buffers, Handler handler) {
    finish(read(beast::buffers_front(buffers)), std::move(handler));
  }

  template <class Buffers, class Handler>
  void async_write_some(const Buffers& buffers, Handler handler) {
    finish(write(beast::buffers_to_string(buffers)), std::move(handler));
  }

  friend void beast_close_socket(BeastSocket& socket) { socket.connection_.close(); }

  template <class Handler>
  friend void async_teardown(beast::role_type, BeastSocket& socket, Handler handler) {
    socket.connection_.stream().end_writing();
    asio::post(socket.executor_, beast::bind_front_handler(std::move(handler), error_code()));
  }

 private:
  // Nothing for a peer that is gone.
  using Transferred = std::optional<size_t>;

  Task<Transferred> read(asio::mutable_buffer into) {
    if (!co_await connection_.fill_to(1)) co_return std::nullopt;
    co_return connection_.take(into.size()).copy(static_cast<char*>(into.data()), into.size());
  }

  Task<Transferred> write(std::string bytes) {
    if (!co_await connection_.write(bytes)) co_return std::nullopt;
    co_return bytes.size();
  }

  // The handler's type is erased, or each of Beast's many would compile a co_spawn of its own.
  template <class Handler>
  void finish(Task<Transferred> transfer, Handler handler) {
    launch(std::move(transfer), [shared = std::make_shared<Handler>(std::move(handler))](Transferred size) {
      (*shared)(size ? error_code() : error_code(asio::error::eof), size.value_or(0));
    });
  }

  void launch(Task<Transferred> transfer, std::function<void(Transferred)> done) {
    asio::co_spawn(executor_, std::move(transfer),
                   [done = std::move(done)](const std::exception_ptr&, Transferred size) { done(size); });
  }

  executor_type executor_;
  Connection& connection_;
};

auto into(error_code& error) { return asio::redirect_error(use_task, error); }

}  // namespace

struct WebSocket::State {
  State(Loop& loop, Connection& connection) : stream(loop, connection) {}

  beast::websocket::stream<BeastSocket, false> stream;
  beast::flat_buffer message;
  Turns writers;
};

WebSocket::WebSocket(Loop& loop, Connection& connection) : state_(std::make_unique<State>(loop, connection)) {
  state_->stream.read_message_max(largest_message);
  state_->stream.auto_fragment(false);
}

WebSocket::~WebSocket() = default;

Task<std::unique_ptr<WebSocket>> WebSocket::accept(Loop& loop, Exchange& exchange, Options options) {
  if (!exchange.asks_for_upgrade("websocket")) {
    co_await exchange.reply(426, text_type, "this route needs a WebSocket\n", {{"Upgrade", "websocket"}});
    co_return nullptr;
  }
  beast::http::request<beast::http::empty_body> request(beast::http::verb::get, "/", 11);
  for (const char* name : {"host", "connection", "upgrade", "sec-websocket-key", "sec-websocket-version"}) {
    request.set(name, exchange.head().field(name).substr(0, 1024));
  }
  auto socket = std::make_unique<WebSocket>(loop, exchange.take_over());
  using Base = beast::websocket::stream_base;
  socket->state_->stream.set_option(Base::timeout{.handshake_timeout = std::chrono::seconds(5),
                                                  .idle_timeout = options.patience ? *options.patience : Base::none(),
                                                  .keep_alive_pings = true});
  socket->state_->stream.set_option(
      Base::decorator([protocol = options.protocol](beast::websocket::response_type& reply) {
        if (!protocol.empty()) reply.set("Sec-WebSocket-Protocol", protocol);
      }));
  error_code error;
  co_await socket->state_->stream.async_accept(request, into(error));
  co_return error ? nullptr : std::move(socket);
}

Task<std::optional<WebSocket::Message>> WebSocket::read() {
  error_code error;
  state_->message.clear();
  const size_t size = co_await state_->stream.async_read(state_->message, into(error));
  if (error) co_return std::nullopt;
  co_return Message{state_->stream.got_text(), {static_cast<const char*>(state_->message.data().data()), size}};
}

Task<bool> WebSocket::write(Message message) {
  const auto turn = co_await state_->writers.take();
  error_code error;
  state_->stream.text(message.text);
  co_await state_->stream.async_write(asio::const_buffer(message.data.data(), message.data.size()), into(error));
  co_return !error;
}

Task<> WebSocket::close(CloseCode code, std::string_view reason) {
  const auto turn = co_await state_->writers.take();
  if (!state_->stream.is_open()) co_return;
  std::string text = to_valid_utf8(reason).substr(0, 123);
  text.resize(text.size() - incomplete_utf8_suffix(text));
  error_code ignored;
  const beast::websocket::close_reason frame(static_cast<beast::websocket::close_code>(code), text);
  co_await state_->stream.async_close(frame, into(ignored));
}

}  // namespace berth
