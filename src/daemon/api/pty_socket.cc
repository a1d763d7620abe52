// pty-ws.v1: a terminal as its raw output, for terminal emulators. A sequence number is a position in the log.

#include <array>

#include "async/together.h"
#include "base/text.h"
#include "base/version.h"
#include "daemon/api/lease.h"
#include "net/base64.h"
#include "net/websocket.h"
#include "protocol/socket_messages.h"

namespace berth {
namespace {

constexpr std::string_view json_protocol = "pty-ws.v1";
constexpr std::string_view binary_protocol = "pty-ws.v1.binary";
constexpr std::array client_operations{"pty.join_session", "pty.session_input", "pty.session_resize",
                                       "pty.request_role", "pty.release_role",  "pty.request_keyframe",
                                       "pty.leave_session"};

class PtySocket final : public OutputSink {
 public:
  PtySocket(const Api& api, const FoundSession& session, Connection& client, WebSocket& socket, bool binary)
      : session_(session), client_(client), socket_(socket), binary_(binary), lease_(api, session, name_) {}

  Task<> serve(Position log_end, Position replay_from) {
    co_await send("binding_hello",
                  {.binding_version = "1.0.0",
                   .supported_operations = std::vector<std::string>(client_operations.begin(), client_operations.end()),
                   .session = PtySession{session_.sandbox->record().id, session_.id(), log_end},
                   .server_info = PtyServer{.version = std::string(version())}});
    co_await together(converse(replay_from), report_takeovers(), [this] {
      lease_.release();
      role_changed_.notify_all();
    });
  }

  Task<> on_output(FrameType, std::string_view bytes) override {
    output_ += bytes;
    co_return;
  }

  Task<> on_position(Position position, std::optional<TerminalSize> resized) override {
    seq_ = position;
    const std::string output = std::exchange(output_, {});
    replayed_ = true;
    if (resized) co_await send("resize", {.cols = resized->cols, .rows = resized->rows});
    if (output.empty()) co_return;
    if (!binary_) co_return co_await send("output", {.data = to_base64(output)});
    co_await socket_.write({.data = "PW1O" + encode_number(position) + '\x01' + output});
  }

  Task<> on_keyframe(Position position, TerminalSize size, std::string_view paint) override {
    output_.clear();
    if (!std::exchange(wants_keyframe_, false)) {
      co_await complain(replayed_ ? "broadcast.lagged" : "replay.out_of_range", "that output is no longer kept");
    }
    seq_ = position;
    replayed_ = true;
    // The reset makes it right for a terminal that has been drawn on.
    co_await send("keyframe",
                  {.data = to_base64(fmt::format("\x18\x1b{}{}", 'c', paint)), .cols = size.cols, .rows = size.rows});
  }

  Task<> on_readers(const std::vector<ReaderInfo>& readers) override {
    std::vector<PtyMember> members;
    members.reserve(readers.size());
    for (const ReaderInfo& reader : readers)
      members.push_back({to_valid_utf8(reader.client), role_name(reader.controls)});
    co_await send("membership_changed", {.members = std::move(members)});
  }

 private:
  Task<> converse(Position replay_from) {
    co_await together(show_output(replay_from), take_frames(), [this] {
      over_ = true;
      if (reader_) reader_->leave();
      client_.interrupt_reading();
    });
    co_await lease_.finish();
  }

  Task<> report_takeovers() {
    while (!over_) {
      if (controls_ && co_await lease_.wait_for_loss()) {
        co_await assign_role(false);
      } else if (!over_) {
        co_await role_changed_.wait();
      }
    }
  }

  Task<> send(std::string op, PtyPayload payload) {
    const PtyFrame frame{std::move(op), seq_, rfc3339_millis(unix_ms()), std::move(payload)};
    co_await socket_.write({.text = true, .data = to_json(frame)});
  }

  Task<> complain(std::string code, std::string_view message) {
    return send("error", {.code = std::move(code), .message = to_valid_utf8(message)});
  }

  Task<> assign_role(bool controls) {
    controls_ = controls;
    role_changed_.notify_all();
    return send("role_assigned", {.client_id = name_, .role = role_name(controls)});
  }

  Task<> show_output(Position from) {
    std::optional<Outcome> outcome;
    std::string problem;
    for (; !over_ && !outcome && problem.empty(); from = from_now) {
      wants_keyframe_ = from == from_now;
      reader_.emplace(dialer_for(session_.sandbox), Attachment::Plan{.key = session_.key,
                                                                     .control = false,
                                                                     .terminal = true,
                                                                     .view = View::replay,
                                                                     .position = from,
                                                                     .client = name_});
      try {
        outcome = co_await reader_->run(*this);
        continue;
      } catch (const Error& error) {
        if (error.fault() != Fault::invalid || from == from_now) problem = error.what();
      }
      if (problem.empty())
        co_await complain("replay.out_of_range", "replay_from is no sequence number of this session");
    }
    if (over_) co_return;
    if (outcome) {
      co_await send("closed", {.exit_code = exit_status(*outcome), .reason = "the command has ended"});
    } else {
      co_await complain("session.closed", problem);
    }
    co_await socket_.close(WebSocket::CloseCode::normal, "");
  }

  Task<> take_frames() {
    while (const auto message = co_await socket_.read()) {
      std::optional<Error> failure;
      try {
        if (message->text) {
          co_await act_on(from_json<PtyFrame>(message->data));
        } else if (message->data.starts_with("PW1I")) {
          co_await lease_.write(message->data.substr(4), client_);
        } else {
          fail(Fault::invalid, "a binary message begins with PW1I");
        }
      } catch (const Error& error) {
        failure = error;
      }
      if (!failure) continue;
      co_await complain(failure->fault() == Fault::forbidden ? "pty.permission_denied" : "request.invalid_params",
                        failure->what());
    }
  }

  Task<> act_on(PtyFrame frame) {
    const PtyPayload& payload = frame.payload;
    if (frame.op == "pty.session_input") {
      const auto bytes = from_base64(payload.data.value_or("?"));
      if (!bytes) fail(Fault::invalid, "data must be base64");
      co_await lease_.write(*bytes, client_);
    } else if (frame.op == "pty.session_resize") {
      lease_.resize(checked_size(payload.cols.value_or(0), payload.rows.value_or(0)));
    } else if (frame.op == "pty.join_session" || frame.op == "pty.request_role" || frame.op == "pty.release_role") {
      const bool wanted = frame.op != "pty.release_role" && asks_for_control(payload.role.value_or(""));
      if (!wanted) co_await lease_.finish();
      co_await assign_role(wanted && co_await lease_.acquire());
      const auto size = payload.terminal_size;
      if (size && controls_) lease_.resize(checked_size(size->cols, size->rows));
    } else if (frame.op == "pty.request_keyframe") {
      if (reader_) reader_->leave();
    } else if (frame.op == "pty.leave_session") {
      co_await socket_.close(WebSocket::CloseCode::normal, "");
    } else {
      co_await complain("request.unsupported_operation", "there is no operation " + frame.op.substr(0, 80));
    }
  }

  const FoundSession& session_;
  Connection& client_;
  WebSocket& socket_;
  bool binary_;
  std::string name_ = random_hex(8);
  Lease lease_;
  Notifier role_changed_;
  std::optional<Attachment> reader_;
  std::string output_;
  Position seq_ = 0;
  bool wants_keyframe_ = false;
  bool replayed_ = false;
  bool controls_ = false;
  bool over_ = false;
};

// The first that the client offers and we speak.
std::string chosen_protocol(const HttpHead& request) {
  for (const std::string_view offer : split(request.field("sec-websocket-protocol"), ',')) {
    if (trim(offer) == json_protocol || trim(offer) == binary_protocol) return std::string(trim(offer));
  }
  return {};
}

}  // namespace

Task<> serve_pty_socket(const Api& api, Exchange& exchange) {
  const FoundSession session = co_await FoundSession::find(api, exchange.path().at(3));
  if (session.sandbox != api.sandbox(exchange.path().at(1)))
    fail(Fault::not_found, "the session is in another instance");
  api.visit.target = session.id();
  const std::string last_seen = exchange.query().get("replay_from");
  const auto from = last_seen.empty() ? from_now : parse_number<Position>(last_seen);
  if (!from) fail(Fault::invalid, "replay_from must be a sequence number");
  const SessionInfo info = co_await session.info();
  if (!info.terminal) fail(Fault::invalid, "the session has pipes, and no screen");

  const std::string protocol = chosen_protocol(exchange.head());
  if (const auto socket = co_await WebSocket::accept(api.loop, exchange, {protocol, lease_patience})) {
    api.visit.record();
    co_await PtySocket(api, session, exchange.connection(), *socket, protocol == binary_protocol)
        .serve(info.log_end, *from);
  }
}

}  // namespace berth
