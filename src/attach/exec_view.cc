#include <array>

#include "attach/exec_request.h"
#include "attach/views.h"
#include "base/text.h"
#include "net/base64.h"

namespace berth {
namespace {

using Text = std::optional<std::string>;

// The two ways to answer an exec.
class ExecAnswer : public OutputSink {
 public:
  ExecAnswer(Exchange& exchange, Attachment& attachment)
      : exchange_(exchange), attachment_(attachment), base64_(exchange.query().get("encoding") == "base64") {}

  virtual Task<> finish(const Outcome& outcome) = 0;

 protected:
  // JSON cannot hold what is not UTF-8, so such bytes are given a second time, exactly.
  void put(std::string_view bytes, ExecMessage& message, Text& text, Text& exact) const {
    text = base64_ ? to_base64(bytes) : to_valid_utf8(bytes);
    if (base64_ || *text == bytes) return;
    exact = to_base64(bytes);
    message.invalid_utf8 = true;
  }

  std::string& held(FrameType stream) { return held_.at(stream == FrameType::err ? 1 : 0); }

  Exchange& exchange_;
  Attachment& attachment_;
  bool base64_;

 private:
  std::array<std::string, 2> held_;
};

class BufferedAnswer final : public ExecAnswer {
 public:
  using ExecAnswer::ExecAnswer;

  Task<> on_output(FrameType stream, std::string_view bytes) override {
    std::string& kept = held(stream);
    const size_t room = buffered_output_limit - kept.size();
    kept += bytes.substr(0, room);
    if (bytes.size() > room) reply_.truncated = true;
    total_ += bytes.size();
    if (total_ > buffered_runaway_limit) attachment_.stop();
    co_return;
  }

  Task<> finish(const Outcome& outcome) override {
    put(whole_characters(FrameType::out), reply_, reply_.stdout, reply_.stdout_base64);
    put(whole_characters(FrameType::err), reply_, reply_.stderr, reply_.stderr_base64);
    describe_outcome(outcome, reply_);
    return exchange_.reply_json(to_json(reply_));
  }

 private:
  std::string_view whole_characters(FrameType stream) {
    const std::string_view kept = held(stream);
    const bool was_cut = reply_.truncated && kept.size() == buffered_output_limit && !base64_;
    return kept.substr(0, kept.size() - (was_cut ? incomplete_utf8_suffix(kept) : 0));
  }

  ExecMessage reply_;
  size_t total_ = 0;
};

class StreamedAnswer final : public ExecAnswer {
 public:
  using ExecAnswer::ExecAnswer;

  Task<> on_started(const Attached& attached) override {
    started_at_ = rfc3339_seconds(attached.started_at);
    return send({.type = "started", .pid = attached.pid, .started_at = started_at_});
  }

  Task<> on_output(FrameType stream, std::string_view bytes) override {
    std::string& pending = held(stream);
    pending += bytes;
    const size_t whole = pending.size() - (base64_ ? 0 : incomplete_utf8_suffix(pending));
    co_await send_output(stream, std::string_view(pending).substr(0, whole));
    pending.erase(0, whole);
  }

  Task<> finish(const Outcome& outcome) override {
    for (const FrameType stream : {FrameType::out, FrameType::err}) co_await send_output(stream, held(stream));
    ExecMessage last{.type = outcome.started() ? "exit" : "error", .started_at = started_at_};
    describe_outcome(outcome, last);
    if (!outcome.started()) last.exit_code.reset();
    if (started_at_) last.ended_at = rfc3339_seconds(outcome.ended_at);
    co_await send(std::move(last));
    co_await exchange_.end_stream();
  }

 private:
  Task<> send_output(FrameType stream, std::string_view bytes) {
    if (bytes.empty()) co_return;
    ExecMessage line{.type = stream == FrameType::err ? "stderr" : "stdout"};
    put(bytes, line, line.data, line.data_base64);
    co_await send(std::move(line));
  }

  Task<> send(ExecMessage line) {
    line.timestamp = rfc3339_seconds(unix_ms());
    if (!co_await exchange_.stream_line(to_json(line))) attachment_.stop();
  }

  Text started_at_;
};

Task<> feed_body(Exchange& exchange, Attachment& attachment) {
  try {
    if (!exchange.body_done()) {
      while (!exchange.body_done()) {
        const std::string_view piece = co_await exchange.read_some();
        if (!co_await attachment.send_input(piece, &exchange.connection())) co_return attachment.stop();
      }
      attachment.end_input();
    }
    co_await exchange.wait_for_hangup();
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a body that is cut short is a hang-up too.
  }
  attachment.stop();
}

}  // namespace

Task<> serve_exec(Exchange& exchange, SessionDialer dial) {
  Command command;
  ExecMessage refusal{.stdout = "", .stderr = "", .exit_code = -1};
  try {
    command = exec_command(exchange.query());
    const std::string encoding = exchange.query().get("encoding");
    if (!encoding.empty() && encoding != "base64") fail(Fault::invalid, "encoding must be base64, or left out");
  } catch (const Error& error) {
    refusal.error = to_valid_utf8(error.what());
  }
  if (refusal.error) co_return co_await exchange.reply_json(to_json(refusal), 400);

  command.input = !exchange.body_done();
  co_await exchange.invite_body();
  Attachment attachment(std::move(dial), Attachment::starting(std::move(command)));
  std::unique_ptr<ExecAnswer> answer;
  if (exchange.query().get("buffered") == "false") {
    answer = std::make_unique<StreamedAnswer>(exchange, attachment);
  } else {
    answer = std::make_unique<BufferedAnswer>(exchange, attachment);
  }

  std::optional<Outcome> outcome;
  try {
    outcome = co_await attachment.run(*answer, feed_body(exchange, attachment),
                                      [&] { exchange.connection().interrupt_reading(); });
  } catch (const Error& error) {
    if (!exchange.answered()) throw;
    outcome = Outcome{.ending = Ending::not_started, .error = error.what(), .ended_at = unix_ms()};
  }
  if (outcome) co_await answer->finish(*outcome);
}

}  // namespace berth
