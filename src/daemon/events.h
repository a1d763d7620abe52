#pragma once

#include <cstdint>
#include <deque>

#include "async/notifier.h"
#include "net/exchange.h"
#include "protocol/transcript_messages.h"

namespace berth {

// Changes of sandboxes and sessions, for whoever listens at the time.
class Events {
 public:
  // A listener that falls further behind gets a `lagged` event in their place.
  static constexpr size_t most_kept = 4096;

  void publish(Event event);
  // As server-sent events, until the client hangs up. With a sandbox's id, only those of that one.
  Task<> serve(Exchange& exchange, std::string sandbox_id);

  [[nodiscard]] bool has_listeners() const { return listeners_ > 0; }
  // Notified at each event of a sandbox, and when a listener comes.
  [[nodiscard]] Notifier& changed() { return changed_; }

 private:
  Task<> send_all(Exchange& exchange, const std::string& sandbox_id, const bool& over);

  std::deque<Event> kept_;
  std::uint64_t count_ = 0;
  size_t listeners_ = 0;
  Notifier published_;
  Notifier changed_;
};

}  // namespace berth
