#include "daemon/api/lease.h"

namespace berth {

class Lease::Holder final : public OutputSink {
 public:
  Holder(SessionDialer dial, Attachment::Plan plan, Visit asker)
      : attachment(std::move(dial), std::move(plan)), visit(std::move(asker)) {}

  static Task<> run(std::shared_ptr<Holder> self) {
    try {
      co_await self->attachment.run(*self);
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the lease is then not held, and the reader says why.
    }
    if (self->granted) self->visit.note(self->demoted ? "lease.lose" : "lease.release");
    self->answered.notify_all();
  }

  Task<> on_output(FrameType, std::string_view) override { co_return; }

  Task<> on_started(const Attached&) override {
    granted = true;
    answered.notify_all();
    co_return;
  }

  Task<> on_demoted() override {
    demoted = true;
    co_return attachment.leave();
  }

  Attachment attachment;
  Visit visit;
  Notifier answered;
  bool granted = false;
  bool demoted = false;
};

Task<bool> Lease::acquire() {
  if (held()) co_return true;
  try {
    require_control(api_.token, session_.sandbox->record(), api_.config);
  } catch (const Error& error) {
    api_.visit.note("lease.acquire", http_status(error.fault()), error.what());
    throw;
  }
  const auto holder = holder_ = std::make_shared<Holder>(
      dialer_for(session_.sandbox),
      Attachment::Plan{.key = session_.key, .terminal = true, .view = View::none, .client = client_}, api_.visit);
  api_.loop.spawn(Holder::run(holder));
  while (!holder->granted && !holder->attachment.over()) co_await holder->answered.wait();
  api_.visit.note("lease.acquire", holder->granted ? 200 : http_status(Fault::conflict));
  co_return held();
}

void Lease::release() {
  if (holder_) holder_->attachment.leave();
}

bool Lease::held() const { return holder_ && holder_->granted && !holder_->attachment.over(); }

Task<bool> Lease::wait_for_loss() {
  const auto holder = holder_;
  if (!holder || !holder->granted) co_return false;
  while (!holder->attachment.over()) co_await holder->answered.wait();
  co_return holder->demoted;
}

Attachment& Lease::attachment() const {
  if (held()) return holder_->attachment;
  constexpr std::string_view reason = "only the controller may do that, and this client is an observer";
  api_.visit.note("session.write", http_status(Fault::forbidden), reason);
  fail(Fault::forbidden, "{}", reason);
}

Task<> Lease::write(std::string_view bytes, Connection& client) {
  const auto holder = holder_;
  if (!co_await attachment().send_input(bytes, &client)) release();
}

Task<bool> Lease::flush() {
  const auto holder = holder_;
  co_return holder&& co_await holder->attachment.flush_input();
}

Task<> Lease::finish() {
  if (const auto holder = holder_) co_await holder->attachment.deliver_input(after(std::chrono::seconds(5)));
  release();
}

}  // namespace berth
