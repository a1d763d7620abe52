#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>

#include "daemon/events.h"
#include "daemon/sandbox.h"
#include "daemon/transcript/transcript.h"

namespace berth {

// In bytes on disk.
struct TranscriptLimits {
  std::uint64_t each = std::uint64_t{256} << 20;  // Beyond this, the older half is dropped.
  std::uint64_t all = std::uint64_t{4} << 30;     // Beyond this, the oldest of those that have ended are removed.
};

// The transcripts of all terminals and detached commands, by session id.
class Transcripts {
 public:
  static constexpr Duration kept_without_sandbox = std::chrono::days(7);
  using All = std::map<std::string, std::shared_ptr<Transcript>>;

  // Reads what is stored. Blocks.
  Transcripts(Loop& loop, std::string folder, Events& events, TranscriptLimits limits = {});

  // Null if there is none.
  [[nodiscard]] std::shared_ptr<Transcript> find(const std::string& id) const;
  [[nodiscard]] const All& all() const { return all_; }

  // To be notified when one has been written or read, which takes large buffers.
  [[nodiscard]] Notifier& used() { return used_; }

  // Returns once the session has a reader, if it is one that gets a transcript, so that its machine does not end
  // unread. A failure is only logged.
  Task<> follow(std::shared_ptr<Sandbox> sandbox, std::string key);
  // For those that have no reader, such as those that began under an earlier daemon.
  Task<> follow_all(std::shared_ptr<Sandbox> sandbox);
  // Before the sandbox is killed.
  Task<> save_last_screens(std::shared_ptr<Sandbox> sandbox);
  // Stores all that has been read.
  Task<> flush();
  Task<> remove(std::string id);
  // Those for which that is true. Gives how many.
  Task<size_t> remove_all(std::function<bool(const TranscriptRecord&)> is_chosen);
  // Gives the child of a paused VM the transcripts that go on in it.
  Task<> hand_down(std::shared_ptr<Sandbox> parent, SandboxRecord child);
  // Applies the two limits.
  Task<> prune(std::function<bool(const std::string& sandbox_id)> sandbox_exists);

 private:
  [[nodiscard]] std::vector<std::shared_ptr<Transcript>> unclosed_of(const Sandbox& sandbox) const;
  [[nodiscard]] bool may_have_unknown(const SandboxRecord& sandbox) const;
  Task<> follow_known(std::shared_ptr<Sandbox> sandbox);
  Task<> attach_reader(std::shared_ptr<Sandbox> sandbox, std::string key);
  Task<> report_if_archived(std::shared_ptr<Sandbox> sandbox) const;
  Task<> follow_later(std::shared_ptr<Sandbox> sandbox, std::shared_ptr<Transcript> transcript);
  Task<> read_to_end(std::shared_ptr<Sandbox> sandbox, std::shared_ptr<Transcript> transcript,
                     std::shared_ptr<Connection> agent);
  Task<> report_prompts(std::shared_ptr<Sandbox> sandbox, std::shared_ptr<Transcript> transcript,
                        std::weak_ptr<Connection> reader);
  void publish(const Transcript& transcript, Event event);

  Loop& loop_;
  std::string folder_;
  Events& events_;
  TranscriptLimits limits_;
  All all_;
  // A sandbox that ran before this may have sessions that are not known here, until it has listed them.
  std::int64_t began_at_ = unix_ms();
  std::set<std::string> listed_;
  Notifier used_;
};

}  // namespace berth
