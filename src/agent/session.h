#pragma once

#include <cstdint>
#include <memory>

#include "agent/launch.h"
#include "agent/reaper.h"
#include "agent/session_input.h"
#include "agent/session_lease.h"
#include "agent/session_output.h"
#include "protocol/session_messages.h"

namespace berth {

struct SessionContext {
  Loop& loop;
  Reaper& reaper;
  LaunchSettings settings;
};

// A process tree, the log of its output, and its outcome. It knows nothing of who reads it.
class Session : public std::enable_shared_from_this<Session> {
 public:
  // How long a tree has between SIGTERM and SIGKILL.
  static constexpr Duration grace = std::chrono::seconds(5);

  Session(const SessionContext& context, std::string key, Command command);

  // Starts the command, and returns once there is an outcome.
  Task<> run();

  [[nodiscard]] const SessionRecord& record() const { return record_; }
  [[nodiscard]] SessionOutput& output() { return output_; }

  // Notified when the pid, the log, the waiting input or the outcome changes.
  [[nodiscard]] Notifier& changed() { return changed_; }

  [[nodiscard]] SessionInput& input() { return input_; }
  [[nodiscard]] SessionLease& lease() { return lease_; }
  // Fails unless it is a terminal, and its screen is still kept.
  [[nodiscard]] std::shared_ptr<SessionScreen> screen() const;
  [[nodiscard]] bool has_screen() const { return screen_ != nullptr; }
  [[nodiscard]] size_t memory_held() const;
  // Frees the log and the screen of a session that has ended.
  void drop_output();

  // Those who are attached. `readers_changed` is to be called after each change but that of a lag.
  [[nodiscard]] std::list<ReaderInfo>& readers() { return readers_; }
  // One for each client, which may have a stream for input and another for output.
  [[nodiscard]] std::vector<ReaderInfo> members() const;
  [[nodiscard]] std::uint64_t readers_version() const { return readers_version_; }
  void readers_changed();

  // Acts on the controller's frame of that number, unless it has done so before.
  void take_input(std::uint64_t number, FrameType type, std::string_view payload);

  void detach();
  void request_stop(StopCause cause);
  void signal(std::uint64_t number) const;

  // When the controller that left will no longer be waited for. Never, while it is here.
  [[nodiscard]] Time abandoned_at() const;

 private:
  Task<> start(Reaper::Watch& watch);
  Task<> wait_for_exit_or_stop();
  Task<> stop_tree();
  void type_on_terminal(std::string_view bytes);
  void resize(TerminalSize size);
  void finish(Outcome outcome);

  const SessionContext& context_;
  SessionRecord record_;
  Notifier changed_;
  Notifier life_changed_;
  SessionOutput output_;
  SessionInput input_;
  SessionLease lease_;
  std::shared_ptr<SessionScreen> screen_;
  std::list<ReaderInfo> readers_;
  std::uint64_t readers_version_ = 0;
};

}  // namespace berth
