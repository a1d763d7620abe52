#include <algorithm>

#include "async/together.h"
#include "attach/exec_request.h"
#include "attach/views.h"
#include "net/websocket.h"

namespace berth {
namespace {

class ShellView final : public OutputSink {
 public:
  ShellView(WebSocket& socket, Attachment& attachment) : socket_(socket), attachment_(attachment) {}

  Task<> on_output(FrameType, std::string_view bytes) override {
    if (!co_await socket_.write({.data = bytes})) attachment_.stop();
  }

  Task<> on_demoted() override { co_return attachment_.leave(); }

  Task<> show_output() {
    std::string problem;
    try {
      const auto outcome = co_await attachment_.run(*this);
      problem = outcome ? outcome->error : "another client took over";
    } catch (const Error& error) {
      problem = error.what();
    }
    if (problem.empty()) co_return co_await socket_.close(WebSocket::CloseCode::normal, "shell exited");
    co_await socket_.close(WebSocket::CloseCode::internal_error, problem);
  }

  Task<> take_input(Connection& client) {
    while (const auto message = co_await socket_.read()) {
      if (message->text) {
        control(message->data);
      } else if (!co_await attachment_.send_input(message->data, &client) && !attachment_.over()) {
        break;
      }
    }
  }

 private:
  void control(std::string_view text) {
    ShellControl control;
    try {
      control = from_json<ShellControl>(text);
    } catch (const Error&) {
      return;  // The wire format has malformed frames ignored.
    }
    if (control.type != "resize" || control.cols <= 0 || control.rows <= 0) return;
    attachment_.resize(TerminalSize::nearest(control.cols, control.rows));
  }

  WebSocket& socket_;
  Attachment& attachment_;
};

}  // namespace

Task<> serve_shell(Loop& loop, Exchange& exchange, SessionDialer dial) {
  Attachment attachment(std::move(dial), Attachment::starting(shell_command(exchange.query())));
  const auto socket = co_await WebSocket::accept(loop, exchange, {});
  if (!socket) co_return;
  ShellView view(*socket, attachment);
  co_await together(view.show_output(), view.take_input(exchange.connection()), [&] {
    attachment.stop();
    exchange.connection().interrupt_reading();
  });
}

}  // namespace berth
