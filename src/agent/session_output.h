#pragma once

#include <functional>
#include <list>
#include <optional>
#include <string>

#include "agent/log_storage.h"
#include "agent/session_screen.h"
#include "async/descriptor.h"
#include "async/notifier.h"
#include "session/record.h"

namespace berth {

// Moves what a command prints into its log, at the controller's pace if it has one to keep to.
class SessionOutput {
 public:
  // What a stream may add beyond the window once the command has ended: a full pipe, and what a filter such as tee
  // still holds. Whatever comes after that is a background job's.
  static constexpr size_t most_left_behind = bulk_pipe_size + largest_chunk;
  static constexpr size_t paced_capacity = output_window + (2 * most_left_behind);

  // `changed` is notified when the log grows.
  SessionOutput(SessionRecord& record, Notifier& changed, size_t capacity)
      : record_(record), changed_(changed), capacity_(capacity) {}

  // Runs until every writer has closed the stream, which a background job may do long after the log is complete.
  Task<> pump(FrameType type, Descriptor source);
  // It is shown all that is logged from now on.
  void show_on(SessionScreen* screen) { screen_ = screen; }
  void expect_pumps(int count) { logging_ = count; }

  // Once the command has ended: returns when the log holds all that it printed. `more_is_coming` is asked whenever a
  // stream is quiet but still open.
  Task<> complete(std::function<Task<bool>()> more_is_coming);
  [[nodiscard]] bool was_cut() const { return cut_; }

  void append(FrameType type, std::string_view payload);
  void append_text(std::string_view text);
  // While any is set, the command waits rather than have the log overwritten from there.
  std::list<const Position*>& archivers() { return archivers_; }
  void acknowledge(Position position);

  // Call it when `paced` may have changed.
  void reconsider() { room_freed_.notify_all(); }

  // While paced, nothing that the controller has not acknowledged is overwritten.
  [[nodiscard]] bool paced() const;
  [[nodiscard]] size_t window() const;
  [[nodiscard]] OutputLog log();
  [[nodiscard]] size_t memory_held() const;

  // Frees the log's memory; readers then meet a gap.
  void drop();

 private:
  Task<> log_from(FrameType type, Descriptor& source);
  ssize_t read_into_log(FrameType type, int source, size_t most);
  // How much may be logged before a reader that is waited for would be too far behind.
  [[nodiscard]] size_t room() const;
  void note_time();

  SessionRecord& record_;
  Notifier& changed_;
  size_t capacity_;
  std::optional<LogStorage> storage_;
  SessionScreen* screen_ = nullptr;
  std::list<Descriptor*> sources_;
  std::list<const Position*> archivers_;
  std::int64_t noted_ms_ = 0;
  int logging_ = 0;
  bool command_ended_ = false;
  bool last_call_ = false;
  bool cut_ = false;
  Notifier room_freed_;
  Notifier pump_done_;
};

}  // namespace berth
