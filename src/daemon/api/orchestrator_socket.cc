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
  Orchestrator(const Api& api, const FoundSession& session, Connection& client, WebSocket& socket)
      : session_(session),
        client_(client),
        socket_(socket),
        presence_(dialer_for(session.sandbox),
                  {.key = session.key, .control = false, .view = View::none, .client = name_}),
        lease_(api, session, name_) {}

  Task<> serve(bool wants_control) {
    if (wants_control) co_await lease_.acquire();
    co_await send(session_start(session_.id(), lease_.held()));
    agent_ = co_await session_.connect();
    std::vector<Task<>> tasks;
    tasks.push_back(be_listed());
    tasks.push_back(acknowledge());
    tasks.push_back(report_takeover());
    tasks.push_back(together(show_screens(), take_frames(), [this] {
      over_ = true;
      agent_->close();
      presence_.leave();
      unacknowledged_changed_.notify_all();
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

  Task<> report_takeover() {
    if (!co_await lease_.wait_for_loss()) co_return;
    co_await send({.type = "error",
                   .role = role_name(false),
                   .can_write = false,
                   .message = "another client took the lease, so this one is an observer now"});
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
    const std::shared_ptr<void> release(nullptr, [this](void*) { lease_.release(); });
    while (const auto message = co_await socket_.read()) {
      OrchestratorFrame refusal{.type = "error"};
      try {
        const auto frame = from_json<OrchestratorFrame>(message->data);
        refusal.id = frame.id;
        if (frame.id && (frame.id->size() > 256 || unacknowledged_.size() >= 4096)) {
          fail(Fault::invalid, "an id has up to 256 bytes, and up to 4096 may wait for their ack");
        }
        co_await act_on(frame);
        if (frame.id) unacknowledged_.push_back(*frame.id);
        unacknowledged_changed_.notify_all();
      } catch (const Error& error) {
        refusal.message = to_valid_utf8(error.what());
      }
      if (refusal.message) co_await send(refusal);
    }
    co_await lease_.finish();
  }

  // Apart from the reading, so that a signal or a pong never waits for a program that does not read.
  Task<> acknowledge() {
    while (!over_) {
      if (unacknowledged_.empty()) co_await unacknowledged_changed_.wait();
      const std::vector<std::string> ids = std::exchange(unacknowledged_, {});
      const bool taken = ids.empty() || co_await lease_.flush();
      for (const std::string& id : ids) {
        OrchestratorFrame answer{.type = taken ? "ack" : "error", .id = id};
        if (!taken) answer.message = "the lease or the session ended before the terminal was known to have taken it";
        co_await send(answer);
      }
    }
  }

  Task<> act_on(const OrchestratorFrame& frame) {
    if (frame.type == "write" && frame.text) co_return co_await lease_.write(*frame.text, client_);
    if (frame.type == "resize") co_return lease_.resize(checked_size(frame.cols.value_or(0), frame.rows.value_or(0)));
    if (frame.type == "signal") co_return lease_.signal(parse_signal(frame.signal.value_or("")));
    fail(Fault::invalid, "type is write (with text), resize or signal");
  }

  const FoundSession& session_;
  Connection& client_;
  WebSocket& socket_;
  std::string name_ = random_hex(8);
  Attachment presence_;
  Lease lease_;
  std::unique_ptr<Connection> agent_;
  std::vector<std::string> unacknowledged_;
  Notifier unacknowledged_changed_;
  bool over_ = false;
};

}  // namespace

Task<> serve_orchestrator(const Api& api, Exchange& exchange) {
  const bool wants_control = asks_for_control(exchange.query().get("role"));
  const FoundSession session = co_await FoundSession::find(api, exchange.path().at(2));
  if (wants_control) require_control(api.token, session.sandbox->record(), api.config);
  co_await session.snapshot(false);  // So that a refusal is an HTTP status, before the upgrade.
  if (const auto socket = co_await WebSocket::accept(api.loop, exchange, {.patience = lease_patience})) {
    api.visit.record();
    co_await Orchestrator(api, session, exchange.connection(), *socket).serve(wants_control);
  }
}

}  // namespace berth
