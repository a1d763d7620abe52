#include "agent/session_lease.h"

#include "base/error.h"

namespace berth {

void SessionLease::take(const OpenRequest& request, std::function<void()> dismiss) {
  const bool is_first = record_.controller.id.empty() && (!record_.command.detached || !record_.command.terminal);
  if (!is_first && record_.controller.id != request.controller) {
    const bool may_have_it = request.claim == Claim::takeover || (request.claim == Claim::if_free && !is_held());
    if (!record_.command.terminal || !may_have_it) fail(Fault::conflict, "another client controls this session");
    revoke();
  }
  if (dismiss_holder_) dismiss_holder_();
  dismiss_holder_ = std::move(dismiss);
  hear_from_holder();
  record_.controller.id = request.controller;
  record_.controller.left_at = 0;
  if (record_.command.terminal) holder_moved_.notify_all();
}

void SessionLease::leave() {
  dismiss_holder_ = nullptr;
  record_.controller.left_at = steady_ms(Clock::now());
  holder_moved_.notify_all();
}

std::shared_ptr<bool> SessionLease::borrow() {
  if (is_held()) fail(Fault::conflict, "another client controls this session; nothing was written");
  revoke();
  std::shared_ptr<bool> lease(new bool(true), [this](const bool* held) {
    delete held;
    freed_.notify_all();
  });
  borrowed_ = lease;
  return lease;
}

// A command that is not detached waits for its controller to come back, and so does its lease.
bool SessionLease::is_held() const {
  if (!borrowed_.expired()) return true;
  if (dismiss_holder_) return since(heard_at_) < lease_patience;
  return !record_.command.detached;
}

Time SessionLease::silent_at() const {
  const bool waits_for_it = record_.command.terminal && !record_.command.detached && dismiss_holder_;
  return waits_for_it ? heard_at_ + lease_patience : never;
}

void SessionLease::revoke() {
  if (dismiss_holder_) std::exchange(dismiss_holder_, nullptr)();
  if (const auto borrowed = std::exchange(borrowed_, {}).lock()) *borrowed = false;
  record_.controller = {};
  detach_();
}

}  // namespace berth
