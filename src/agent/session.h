#pragma once

#include <cstdint>
#include <functional>
#include <memory>

#include "agent/launch.h"
#include "agent/reaper.h"
#include "agent/session_input.h"
#include "agent/session_output.h"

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

  // The first client to ask is the controller for good. When it comes back on a new stream, `dismiss` closes its
  // last one. Fails for any other.
  void take_control(const std::string& controller, std::function<void()> dismiss);
  void leave_control();

  // Acts on the controller's frame of that number, unless it has done so before.
  void take_input(std::uint64_t number, FrameType type, std::string_view payload);

  void request_stop(StopCause cause);

  // When the controller that left will no longer be waited for. Never, while it is here.
  [[nodiscard]] Time abandoned_at() const;

 private:
  Task<> start(Reaper::Watch& watch);
  Task<> wait_for_exit_or_stop();
  Task<> stop_tree();
  void signal(std::uint64_t number) const;
  void resize(TerminalSize size);
  void finish(Outcome outcome);

  const SessionContext& context_;
  SessionRecord record_;
  Notifier changed_;
  Notifier life_changed_;
  SessionOutput output_;
  SessionInput input_;
  std::function<void()> dismiss_controller_;
};

}  // namespace berth
