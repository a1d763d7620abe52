#pragma once

#include <memory>
#include <string>

#include "async/loop.h"
#include "async/turns.h"
#include "attach/frames.h"
#include "daemon/transcript/archive.h"
#include "protocol/terminal_messages.h"
#include "protocol/transcript_messages.h"

namespace berth {

// One session's archive and record, and the reader that adds to them. Keep a shared_ptr to it during each call.
class Transcript {
 public:
  Transcript(Loop& loop, std::string stem, std::uint64_t largest, TranscriptRecord record)
      : loop_(loop), stem_(std::move(stem)), archive_(stem_, largest), record_(std::move(record)) {}

  [[nodiscard]] const TranscriptRecord& record() const { return record_; }
  [[nodiscard]] const Archive& archive() const { return archive_; }
  [[nodiscard]] bool followed() const { return followed_; }
  // Changes the record, and stores it.
  Task<> update(std::function<void(TranscriptRecord&)> change);

  // Where a reader has to go on. It counts as followed from here until `follow` ends or `give_up`.
  Task<Position> begin_following();
  // Until the session or the stream ends.
  Task<> follow(Connection& agent, std::function<bool()> may_come_back);
  void give_up();
  Task<> wait_for_reader();
  // Before another try at following; longer each time, until a write succeeds. False if another caller waits already.
  Task<bool> back_off();
  // Returns when the archive holds the log up to there, or when that cannot be expected.
  Task<> catch_up(Position position);
  // Runs `ask`, and catches up so that a block ends exactly where the screen's text goes on.
  Task<ScreenText> meet_screen(Task<ScreenText> ask);
  // The same, and adds that text as the last, for a session that is about to be cut off.
  Task<> close_with(Task<ScreenText> ask);
  Task<> remove();
  // All that has been read, to one that is empty.
  Task<> copy_to(const Transcript& other);

  // Up to a screen from `meet_screen` and in it, or without one in all that is stored.
  Task<TranscriptReply> search(TranscriptQuery query, std::optional<ScreenText> screen);
  // Some of the frames after that position, with a `gap` frame for each that is missing, and last a `gap` frame that
  // says where to go on. Empty at the end.
  Task<std::string> frames_after(Position position);

 private:
  void add(Frame frame);
  Task<> flush();
  Task<> flush_or_fail();
  void stop_reader_at(Position position);

  Loop& loop_;
  std::string stem_;
  Archive archive_;
  TranscriptRecord record_;
  Turns writes_;
  Turns meetings_;
  Notifier advanced_;
  Notifier stop_moved_;
  Position stop_at_ = from_now;
  int failures_ = 0;
  bool backs_off_ = false;
  Connection* agent_ = nullptr;
  Block pending_;
  Position stored_ = 0;
  std::uint64_t lines_ = 0;
  bool followed_ = false;
  bool removed_ = false;
  bool torn_ = false;  // A write has failed, so nothing can be added until `begin_following` has repaired the file.
};

}  // namespace berth
