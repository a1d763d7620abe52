#pragma once

#include <map>
#include <memory>
#include <string>

#include "daemon/events.h"
#include "daemon/sandbox.h"
#include "daemon/transcript/transcript.h"

namespace berth {

// The transcripts of all terminals and detached commands, by session id.
class Transcripts {
 public:
  // Beyond this, the oldest of those that have ended are removed.
  static constexpr std::uint64_t quota = std::uint64_t{4} << 30;
  static constexpr Duration kept_without_sandbox = std::chrono::days(7);
  using All = std::map<std::string, std::shared_ptr<Transcript>>;

  // Reads what is stored. Blocks.
  Transcripts(Loop& loop, std::string folder, Events& events);

  // Null if there is none.
  [[nodiscard]] std::shared_ptr<Transcript> find(const std::string& id) const;
  [[nodiscard]] const All& all() const { return all_; }

  // To be notified when one has been written or read, which takes large buffers.
  [[nodiscard]] Notifier& used() { return used_; }

  // Returns once the session has a reader, so that its machine does not end unread. A failure is only logged.
  Task<> follow(std::shared_ptr<Sandbox> sandbox, std::string key);
  // For those that began under an earlier daemon.
  Task<> follow_all(std::shared_ptr<Sandbox> sandbox);
  // Before the sandbox is killed.
  Task<> save_last_screens(std::shared_ptr<Sandbox> sandbox);
  // Stores all that has been read.
  Task<> flush();
  Task<> remove(std::string id);
  Task<> remove_all_of(std::string sandbox_id);
  // Applies the two limits.
  Task<> prune(std::function<bool(const std::string& sandbox_id)> sandbox_exists);

 private:
  Task<> read_to_end(std::shared_ptr<Sandbox> sandbox, std::shared_ptr<Transcript> transcript,
                     std::unique_ptr<Connection> agent);
  Task<> report_prompts(std::shared_ptr<Sandbox> sandbox, std::shared_ptr<Transcript> transcript);
  void publish(const Transcript& transcript, Event event);

  Loop& loop_;
  std::string folder_;
  Events& events_;
  All all_;
  Notifier used_;
};

}  // namespace berth
