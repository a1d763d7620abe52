// /ws/sessions/ID/orchestrate: a terminal as JSON screens, for programs.

#include "async/together.h"
#include "base/process.h"
#include "base/text.h"
#include "daemon/api/lease.h"
#include "net/websocket.h"
#include "protocol/socket_messages.h"

namespace berth {
namespace {

class Orchestrator {
 public:
  Orchestrator(Loop& loop, const FoundSession& session, Connection& client, WebSocket& socket)
      : session_(session),
        client_(client),
        socket_(socket),
        presence_(dialer_for(session.sandbox),
                  {.key = session.key, .control = false, .view = View::none, .client = name_}),
        lease_(loop, session, name_) {}

  Task<> serve(bool wants_control) {
    if (wants_control) co_await lease_.acquire();
    co_await send(session_start(session_.id(), lease_.held()));
    agent_ = co_await session_.connect();
    std::vector<Task<>> tasks;
    tasks.push_back(be_listed());
    tasks.push_back(together(show_screens(), take_frames(), [this] {
      over_ = true;
      agent_->close();
      presence_.leave();
      lease_.release();
      client_.interrupt_reading();
    }));
    co_await all_of(std::move(tasks));
  }

 private:
  Task<> send(OrchestratorFrame frame) { co_await socket_.write({.text = true, .data = to_json(frame)}); }

  Task<> be_listed() {
    NoOutput nowhere;
    try {
      co_await presence_.run(nowhere);
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): asking for the screen meets the same, and reports it.
    }
  }

  Task<> show_screens() {
    std::string problem;
    try {
      for (ScreenFrames screens; !over_; co_await sleep_for(ScreenFrames::interval)) {
        const Snapshot snapshot = (co_await session_.drive(*agent_, screens.request())).screen;
        for (const OrchestratorFrame& frame : screens.frames_for(snapshot)) co_await send(frame);
        if (snapshot.exit_code) break;
      }
    } catch (const Error& error) {
      problem = error.what();
    }
    if (over_) co_return;
    if (!problem.empty()) co_await send({.type = "error", .message = problem});
    co_await socket_.close(problem.empty() ? WebSocket::CloseCode::normal : WebSocket::CloseCode::internal_error,
                           problem);
  }

  Task<> take_frames() {
    while (const auto message = co_await socket_.read()) {
      OrchestratorFrame answer{.type = "ack"};
      try {
        const auto frame = from_json<OrchestratorFrame>(message->data);
        answer.id = frame.id;
        co_await act_on(frame);
      } catch (const Error& error) {
        answer = {.type = "error", .id = answer.id, .message = to_valid_utf8(error.what())};
      }
      if (answer.id || answer.message) co_await send(answer);
    }
  }

  Task<> act_on(const OrchestratorFrame& frame) {
    if (frame.type == "write" && frame.text) return lease_.write(*frame.text, client_);
    if (frame.type == "resize") return lease_.resize(checked_size(frame.cols.value_or(0), frame.rows.value_or(0)));
    if (frame.type == "signal") return lease_.signal(parse_signal(frame.signal.value_or("")));
    fail(Fault::invalid, "type is write (with text), resize or signal");
  }

  const FoundSession& session_;
  Connection& client_;
  WebSocket& socket_;
  std::string name_ = random_hex(8);
  Attachment presence_;
  Lease lease_;
  std::unique_ptr<Connection> agent_;
  bool over_ = false;
};

}  // namespace

Task<> serve_orchestrator(const Api& api, Exchange& exchange) {
  const bool wants_control = asks_for_control(exchange.query().get("role"));
  const FoundSession session = co_await FoundSession::find(api, exchange.path().at(2));
  co_await session.snapshot(false);  // So that a refusal is an HTTP status, before the upgrade.
  if (const auto socket = co_await WebSocket::accept(api.loop, exchange, {.patience = lease_patience})) {
    co_await Orchestrator(api.loop, session, exchange.connection(), *socket).serve(wants_control);
  }
}

}  // namespace berth
