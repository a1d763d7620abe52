#include "agent/drive.h"

#include <algorithm>

#include "agent/input_probe.h"
#include "async/together.h"
#include "base/text.h"
#include "terminal/keys.h"

namespace berth {
namespace {

using namespace std::chrono_literals;

// A program that has not read one write by then is not reading, and the next is typed ahead.
constexpr Duration reading_patience = 1s;

Snapshot snapshot_of(const Session& session, const SessionScreen& screen) {
  Snapshot snapshot = screen.snapshot();
  if (session.record().outcome) snapshot.exit_code = exit_status(*session.record().outcome);
  return snapshot;
}

std::string bytes_for(const Keystrokes& keystrokes, const terminal::Modes& modes) {
  if (keystrokes.key) return encode_key(*keystrokes.key, modes);
  return keystrokes.paste ? encode_paste(*keystrokes.paste, modes) : keystrokes.text.value_or("");
}

class Drive {
 public:
  Drive(Session& session, DriveRequest request)
      : session_(session),
        screen_(session.screen()),
        request_(std::move(request)),
        watch_(std::make_shared<TextWatch>(request_.until)) {
    validate(request_);
    // A bad name must be found before anything is written.
    for (const Keystrokes& keystrokes : request_.write) bytes_for(keystrokes, {});
  }

  Task<DriveReply> run() {
    if (!request_.write.empty()) co_await take_lease();
    screen_->add_watch(watch_);
    deadline_ = after(Duration(request_.timeout_ms));
    if (!request_.write.empty()) co_await write();
    const bool met = co_await wait();
    co_await screen_->find_out_if_waiting();
    co_return DriveReply{met, snapshot_of(session_, *screen_)};
  }

  void give_up() {
    deadline_ = lease_deadline_ = Time();
    session_.changed().notify_all();
  }

 private:
  [[nodiscard]] const terminal::Screen& cells() const { return screen_->terminal().screen(); }
  [[nodiscard]] bool ended() const { return session_.record().outcome.has_value(); }

  Task<> take_lease() {
    lease_deadline_ = after(Duration(request_.wait_lease_ms));
    while (!ended() && session_.lease().is_held() && Clock::now() < lease_deadline_) {
      co_await session_.changed().wait(std::min(lease_deadline_, after(1s)));
    }
    if (ended()) fail(Fault::conflict, "the session has ended; nothing was written");
    if (request_.if_input_seq.value_or(screen_->input_seq()) != screen_->input_seq()) {
      fail(Fault::conflict, "somebody has typed since that snapshot; nothing was written");
    }
    lease_ = session_.lease().borrow();
  }

  // Each write is read before the next is made, or a TUI would take an Enter for part of a paste.
  Task<> write() {
    const auto lease = std::move(lease_);
    watch_->ignore_present(cells());
    for (const Keystrokes& keystrokes : request_.write) {
      if (&keystrokes != &request_.write.front()) co_await wait_until_read();
      const std::string bytes = bytes_for(keystrokes, cells().modes());
      screen_->note_input();
      for (size_t at = 0; at < bytes.size(); at += largest_chunk) {
        if (!*lease) fail(Fault::conflict, "another client took the lease; only a part was written");
        session_.input().add(std::string_view(bytes).substr(at, largest_chunk));
        while (!session_.input().is_empty()) co_await keep_watching(deadline_);
      }
    }
  }

  Task<> wait_until_read() {
    size_t unread = 0;
    for (Time patience = never; Clock::now() < patience && session_.input().terminal() >= 0;) {
      const size_t now_unread = unread_input(session_.input().terminal());
      if (now_unread == 0) break;
      if (std::exchange(unread, now_unread) != now_unread) patience = after(reading_patience);
      co_await keep_watching(after(1ms));
    }
  }

  Task<> keep_watching(Time until) {
    if (Clock::now() >= deadline_) fail(Fault::timed_out, "the program did not read all of the input in time");
    co_await session_.changed().wait(until);
    watch_->holds(cells());
  }

  Task<bool> wait() {
    const Condition& until = request_.until;
    const bool probes = until.input || until.changed_since;
    for (Time probe_at = Clock::now();;) {
      const Time idle_at = screen_->active_at() + Duration(until.idle_ms);
      if (watch_->holds(cells()) && (ended() || Clock::now() >= idle_at) && (!until.exit || ended()) &&
          (!until.input || (probed_ && screen_->waits_for_input())) && until.changed_since != screen_->version()) {
        co_return true;
      }
      if (ended() || Clock::now() >= deadline_) co_return false;

      // Soon after each change, and less often the longer nothing happens.
      const Duration pause = std::clamp<Duration>(since(screen_->active_at()) / 4, 1ms, until.input ? 100ms : 1s);
      if (probes && Clock::now() >= probe_at) {
        co_await screen_->find_out_if_waiting();
        probed_ = true;
        probe_at = after(pause);
        continue;
      }
      probe_at = std::min(probe_at, after(pause));
      co_await session_.changed().wait(
          std::min({deadline_, probes ? probe_at : never, idle_at > Clock::now() ? idle_at : never}));
    }
  }

  Session& session_;
  std::shared_ptr<SessionScreen> screen_;
  DriveRequest request_;
  std::shared_ptr<TextWatch> watch_;
  std::shared_ptr<bool> lease_;
  Time lease_deadline_ = never;
  Time deadline_ = never;
  bool probed_ = false;
};

}  // namespace

Task<> serve_screen(std::shared_ptr<Session> session, Exchange& exchange) {
  const auto screen = session->screen();
  co_await screen->find_out_if_waiting();
  Snapshot snapshot = snapshot_of(*session, *screen);
  if (exchange.query().is_true("ansi")) snapshot.ansi = to_valid_utf8(screen->terminal().repaint());
  co_await exchange.reply_json(to_json(snapshot));
}

Task<> serve_drive(std::shared_ptr<Session> session, Exchange& exchange) {
  Drive drive(*session, from_json<DriveRequest>(co_await exchange.read_body(DriveRequest::largest)));
  DriveReply reply;
  const auto run = [&]() -> Task<> { reply = co_await drive.run(); };
  co_await exchange.until_hangup(run(), [&] { drive.give_up(); });
  co_await exchange.reply_json(to_json(reply));
}

}  // namespace berth
