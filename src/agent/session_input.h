#pragma once

#include <optional>

#include "async/descriptor.h"
#include "async/notifier.h"
#include "session/record.h"

namespace berth {

// Holds the stdin that a command has not read yet, so that a signal never queues behind it.
class SessionInput {
 public:
  // `changed` is notified when the command takes some.
  SessionInput(SessionRecord& record, Notifier& changed) : record_(record), changed_(changed) {}

  // Fails if the sender has overrun its window.
  void add(std::string_view bytes);
  // The terminal's answer to a query. It is dropped if too much is waiting.
  void add_reply(std::string_view bytes);
  [[nodiscard]] bool is_empty() const { return record_.input.bytes.empty(); }
  void end();

  // Runs until the input has ended and been written, the command stops reading, or `close`.
  Task<> feed(Descriptor target);
  void close();

  // The terminal's master, or -1.
  [[nodiscard]] int terminal() const;

 private:
  SessionRecord& record_;
  Notifier& changed_;
  Notifier arrived_;
  std::optional<Descriptor> target_;
  bool closed_ = false;
  bool mid_line_ = false;
  bool enlarged_ = false;
};

}  // namespace berth
