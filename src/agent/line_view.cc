#include "agent/line_view.h"

#include <csignal>

#include "base/text.h"
#include "net/base64.h"
#include "protocol/agent_messages.h"

namespace berth {
namespace {

constexpr size_t longest_line = size_t{16} << 20;

// A client may be idle for any time, but not in the middle of a line.
constexpr Duration line_patience = std::chrono::seconds(10);

Task<std::optional<std::string_view>> next_line(Connection& connection) {
  while (co_await connection.fill_to(1)) {
    const auto line = co_await connection.read_line(longest_line, after(line_patience));
    if (!line || !trim(*line).empty()) co_return line;
  }
  co_return std::nullopt;
}

Task<bool> send(Connection& connection, LineReply reply) { co_return co_await connection.write(to_json(reply) + '\n'); }

LineReply refusal(std::string_view why) { return {.ok = false, .error = to_valid_utf8(why)}; }

class LineExec final : public OutputSink {
 public:
  LineExec(Connection& connection, SessionDialer dial, Command command)
      : connection_(connection), attachment_(std::move(dial), Attachment::starting(std::move(command))) {}

  Task<LineReply> run() {
    const auto outcome = co_await attachment_.run(*this, take_input(), [this] { connection_.interrupt_reading(); });
    connection_.resume_reading();
    if (!problem_.empty()) co_return refusal(problem_);
    if (!outcome || !outcome->started()) co_return refusal(outcome ? outcome->error : "the command was left");
    co_return LineReply{.x = exit_status(*outcome)};
  }

  Task<> on_output(FrameType stream, std::string_view bytes) override {
    LineReply line;
    (stream == FrameType::err ? line.e : line.o) = to_base64(bytes);
    if (!co_await send(connection_, std::move(line))) attachment_.stop();
  }

 private:
  Task<> take_input() {
    try {
      while (!attachment_.over()) {
        const auto line = co_await next_line(connection_);
        if (!line) break;
        co_await act_on(from_json<LineRequest>(*line));
      }
    } catch (const Error& error) {
      problem_ = error.what();
    }
    attachment_.stop();
  }

  Task<> act_on(LineRequest frame) {
    if (frame.i) {
      const auto bytes = from_base64(*frame.i);
      if (!bytes) fail(Fault::invalid, "i must be base64");
      if (!co_await attachment_.send_input(*bytes, &connection_)) attachment_.stop();
    }
    if (frame.eof) attachment_.end_input();
    if (frame.sig && (*frame.sig <= 0 || *frame.sig >= NSIG)) fail(Fault::invalid, "there is no signal {}", *frame.sig);
    if (frame.sig) attachment_.signal(*frame.sig);
  }

  Connection& connection_;
  Attachment attachment_;
  std::string problem_;
};

Task<LineReply> answer(Connection& connection, const SessionDialer& dial, std::string_view line) {
  try {
    const auto request = from_json<LineRequest>(line);
    if (request.op == "ping") {
      co_return LineReply{
          .ok = true, .version = 1, .capabilities = std::vector<std::string>{"ping", "exec"}, .display = LineDisplay{}};
    }
    if (request.op != "exec") co_return refusal("op must be ping or exec");
    if (request.command.empty()) co_return refusal("command is required");
    const Command command{
        .argv = {"sh", "-c", request.command}, .env = request.env, .cwd = request.cwd, .user = ".", .input = true};
    LineExec exec(connection, dial, command);
    co_return co_await exec.run();
  } catch (const Error& error) {
    connection.resume_reading();
    co_return refusal(error.what());
  }
}

// Input for a command that has ended may still be on its way, and is no request.
bool is_late_input(std::string_view line) try {
  const auto frame = from_json<LineRequest>(line);
  return frame.op.empty() && (frame.i || frame.eof || frame.sig);
} catch (const Error&) {
  return false;
}

}  // namespace

Task<> serve_lines(Connection& connection, SessionDialer dial) {
  std::string problem;
  try {
    bool after_exec = false;
    while (const auto line = co_await next_line(connection)) {
      if (after_exec && is_late_input(*line)) continue;
      const LineReply reply = co_await answer(connection, dial, *line);
      after_exec = reply.ok != true;
      if (!co_await send(connection, reply)) break;
    }
    co_return;
  } catch (const Error& error) {
    problem = error.what();
  }
  co_await send(connection, refusal(problem));
}

}  // namespace berth
