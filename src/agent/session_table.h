#pragma once

#include <deque>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "agent/session.h"
#include "protocol/session_messages.h"

namespace berth {

// Every session that runs, or that has ended and may still be asked for.
class SessionTable {
 public:
  static constexpr size_t most_running = 4096;

  // Of those that have ended, the oldest lose their logs first, and then are forgotten.
  static constexpr size_t most_ended = 1000;
  static constexpr size_t most_ended_log_bytes = size_t{256} << 20;

  explicit SessionTable(const SessionContext& context) : context_(context) {}

  // Starts the session if the request has a command and the key is new. Fails rather than risk a second start.
  std::shared_ptr<Session> open(const std::string& key, OpenRequest& request);

  // Fails if there is none.
  [[nodiscard]] std::shared_ptr<Session> get(const std::string& key) const;
  [[nodiscard]] std::vector<SessionInfo> list() const;

  // Its controller has the outcome, so nobody will try to start it again.
  void release(const std::string& key);

  // Counts the streams that are being served.
  void stream_opened() { ++streams_; }
  void stream_closed();
  // Notified when a session or a stream ends.
  [[nodiscard]] Notifier& changed() { return changed_; }

  // Returns when that session is over and nobody will come for its outcome, or if it is not started in time.
  Task<> wait_until_done_with(std::string key);

  // Refuses new sessions, stops the others, and gives their readers until the deadline to learn of it.
  Task<> stop_all(Time deadline);

 private:
  Task<> run(std::shared_ptr<Session> session);
  void trim();

  const SessionContext& context_;
  std::map<std::string, std::shared_ptr<Session>> sessions_;
  std::deque<std::shared_ptr<Session>> ended_;
  size_t running_ = 0;
  size_t streams_ = 0;
  bool stopping_ = false;
  bool sole_session_started_ = false;

  // Every session that was started since this time is in the table, or was released.
  Time complete_since_ = Clock::now();
  Notifier changed_;
};

}  // namespace berth
