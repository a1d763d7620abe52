#pragma once

#include <functional>
#include <memory>

#include "async/notifier.h"
#include "protocol/session_messages.h"
#include "session/record.h"

namespace berth {

// Whose input counts. The first client to ask controls a command with pipes for good; a terminal's lease can pass on.
class SessionLease {
 public:
  // `freed` is notified when a borrower lets go, and `holder_moved` when `silent_at` or the record's `left_at` may have
  // come nearer. `detach` is called when a holder loses the lease, since the command can wait for it no longer.
  SessionLease(SessionRecord& record, Notifier& freed, Notifier& holder_moved, std::function<void()> detach)
      : record_(record), freed_(freed), holder_moved_(holder_moved), detach_(std::move(detach)) {}

  // `dismiss` closes the stream when the holder comes back on a new one, or loses the lease. Fails with
  // Fault::conflict.
  void take(const OpenRequest& request, std::function<void()> dismiss);
  void hear_from_holder() { heard_at_ = Clock::now(); }
  void leave();
  // Frees it from whoever has it.
  void revoke();

  // The lease, for as long as the result lives and is true. Fails if it is held.
  std::shared_ptr<bool> borrow();

  [[nodiscard]] bool is_held() const;
  // When a terminal stops waiting for a holder that is connected and sends nothing.
  [[nodiscard]] Time silent_at() const;

 private:
  SessionRecord& record_;
  Notifier& freed_;
  Notifier& holder_moved_;
  std::function<void()> detach_;
  std::function<void()> dismiss_holder_;
  Time heard_at_;
  std::weak_ptr<bool> borrowed_;
};

}  // namespace berth
