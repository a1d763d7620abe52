#pragma once

#include <deque>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "agent/session.h"
#include "base/ids.h"
#include "protocol/session_messages.h"

namespace berth {

// Every session that runs, or that has ended and may still be asked for.
class SessionTable {
 public:
  static constexpr size_t most_running = 4096;

  // Of those that have ended, the oldest lose their logs first, and then are forgotten.
  static constexpr size_t most_ended = 1000;
  static constexpr size_t most_ended_log_bytes = size_t{256} << 20;

  explicit SessionTable(const SessionContext& context);

  // Starts the session if the request has a command, the key is new, and the epoch is right if it names one.
  std::shared_ptr<Session> open(const std::string& key, OpenRequest& request);

  // Fails if there is none.
  [[nodiscard]] std::shared_ptr<Session> get(const std::string& key) const;
  Task<std::vector<SessionInfo>> list() const;
  static Task<SessionInfo> describe(std::shared_ptr<Session> session);
  // Ends it if need be, and forgets it.
  Task<> remove(std::string key);
  [[nodiscard]] Epoch epoch() const { return {epoch_, since(epoch_began_).count()}; }

  // Its controller has the outcome, so nobody will try to start it again.
  void release(const std::string& key);

  // Counts the streams that are being served.
  void stream_opened() { ++streams_; }
  void stream_closed();
  // Notified when a session or a stream ends.
  [[nodiscard]] Notifier& changed() { return changed_; }

  // Returns when that session is over and nobody will come for its outcome or its output, or if it is not started in
  // time.
  Task<> wait_until_done_with(std::string key);
  // The daemon has stored all of the machine's sole session.
  void note_archived();
  Task<Outcome> outcome_of(std::shared_ptr<Session> session);

  // They run on with nobody attached.
  void revoke_leases();
  // Refuses new sessions, and stops the others.
  void stop_all();
  // Until no session runs, and no reader is left.
  Task<> wait_until_idle(Time deadline);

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
  bool sole_session_archived_ = false;

  std::string epoch_ = random_hex(16);
  Time epoch_began_;
  Notifier changed_;
};

}  // namespace berth
