#pragma once

#include <memory>
#include <string>

#include "async/loop.h"
#include "async/turns.h"
#include "attach/frames.h"
#include "daemon/transcript/archive.h"
#include "protocol/transcript_messages.h"

namespace berth {

// One session's archive and record, and the reader that adds to them. Keep a shared_ptr to it during each call.
class Transcript {
 public:
  Transcript(Loop& loop, std::string stem, TranscriptRecord record)
      : loop_(loop), stem_(std::move(stem)), archive_(stem_), record_(std::move(record)) {}

  [[nodiscard]] const TranscriptRecord& record() const { return record_; }
  [[nodiscard]] const Archive& archive() const { return archive_; }
  [[nodiscard]] bool followed() const { return followed_; }
  // Changes the record, and stores it.
  Task<> update(std::function<void(TranscriptRecord&)> change);

  // Where a reader has to go on. It counts as followed from here until `follow` ends or `give_up`.
  Task<Position> begin_following();
  // Until the session or the stream ends.
  Task<> follow(Connection& agent);
  void give_up();
  Task<> wait_for_reader();
  // Returns when the archive holds the log up to there, or when that cannot be expected.
  Task<> catch_up(Position position);
  // Adds the last screen of a session that is about to be cut off.
  Task<> close_with(std::string text);
  Task<> remove();

  // `screen` is the text that follows the log at `up_to`.
  Task<TranscriptReply> search(TranscriptQuery query, Position up_to, std::string screen);
  // Some of the frames after that position, with a `gap` frame for each that is missing, and last a `gap` frame that
  // says where to go on. Empty at the end.
  Task<std::string> frames_after(Position position);

 private:
  void add(Frame frame);
  Task<> flush();

  Loop& loop_;
  std::string stem_;
  Archive archive_;
  TranscriptRecord record_;
  Turns writes_;
  Notifier advanced_;
  Connection* agent_ = nullptr;
  Block pending_;
  Position stored_ = 0;
  std::uint64_t lines_ = 0;
  bool followed_ = false;
  bool removed_ = false;
  bool torn_ = false;  // A write has failed, so nothing can be added until `begin_following` has repaired the file.
};

}  // namespace berth
