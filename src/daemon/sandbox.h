#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "async/descriptor.h"
#include "async/loop.h"
#include "async/turns.h"
#include "daemon/config.h"
#include "daemon/forwards.h"
#include "daemon/record.h"
#include "daemon/secrets.h"
#include "daemon/store.h"
#include "protocol/orchestration_messages.h"
#include "protocol/session_messages.h"
#include "runtime/runtime.h"

namespace berth {

class Sandbox;

// For those who keep an account of sandboxes.
struct SandboxHooks {
  // `what` is created, started, stopped, paused, resumed, suspended, restored, hung, recovered or removed.
  std::function<void(const std::shared_ptr<Sandbox>&, std::string_view what)> on_change;
  // Its agent can still answer during these.
  std::function<Task<>(std::shared_ptr<Sandbox>)> before_stop;
  std::function<Task<>(std::shared_ptr<Sandbox>)> before_removal;
  // For each child that has the parent's processes, before either runs on.
  std::function<Task<>(std::shared_ptr<Sandbox> parent, SandboxRecord child)> on_fork;
};

struct SandboxContext {
  Loop& loop;
  Store& store;
  Secrets& secrets;
  const Config& config;
  std::function<void(const Limits&)> require_room;  // For one more machine.
  std::function<void(const SandboxRecord&)> on_removed;
  SandboxHooks hooks;
  std::unique_ptr<Forwards::Callers> forward_callers = std::make_unique<Forwards::Callers>();
};

// One sandbox, from its creation to its removal. Its changes take turns; commands and reads wait for none of them.
// Keep a shared_ptr to it during each call.
class Sandbox : public std::enable_shared_from_this<Sandbox> {
 public:
  // How long a machine has to end by itself: the grace that its commands get, and some more.
  static constexpr Duration stop_patience = std::chrono::seconds(8);

  enum class Removal : std::uint8_t { if_idle, regardless };
  enum class Start : std::uint8_t { now, later };

  Sandbox(const SandboxContext& context, Runtime& runtime, SandboxRecord record)
      : context_(context),
        runtime_(runtime),
        record_(std::move(record)),
        forwards_(context.loop, *context.forward_callers) {}

  // The first call is one of these two. A failed `create` leaves nothing.
  // `prepare` is done once its agent answers.
  Task<> create(Time deadline, Start start, std::function<Task<>(Link&)> prepare = {});
  // Goes on where an earlier daemon left off.
  void take_up();

  Task<> start(Time deadline);
  // If it is suspended, it is then merely stopped.
  Task<> forget_memory();
  Task<> stop();
  Task<> set_paused(bool paused);
  // Gives it with the port that it got.
  Task<Forward> add_forward(Forward forward);
  Task<> remove_forward(std::uint16_t host_port);
  // Makes it persistent, and frees it from the process that it was to end with.
  Task<> keep();
  // Its files as they are now. Hold the images until the result is in use.
  Task<Image> capture_files(ReportProgress report);
  // The same, for these sandboxes that are created next. If it runs, it is paused meanwhile.
  Task<Image> fork(std::vector<SandboxRecord> children);
  // `start` restores it.
  Task<> suspend();
  Task<> remove(Removal removal);
  // Waits for the change that is under way, and lets no other begin while the result lives.
  Task<Turns::Turn> hold_still() { return turns_.take(); }

  [[nodiscard]] const SandboxRecord& record() const { return record_; }
  [[nodiscard]] SandboxStatus status() const;
  // Whether it takes up CPUs and memory, or is about to.
  [[nodiscard]] bool has_machine() const { return machine_ || booting_; }
  // Then its status is `error`, until it answers again.
  [[nodiscard]] bool hangs() const { return machine_ && !machine_->trouble().empty(); }
  [[nodiscard]] Instance instance() const;
  [[nodiscard]] std::string console() const { return runtime_.console(record_.id); }

  // Fails, naming the way to get it running, unless its agent can answer.
  [[nodiscard]] std::shared_ptr<Machine> running_machine() const;
  // `host` goes into their URLs.
  Task<std::vector<SessionView>> sessions(std::string host) const;

 private:
  [[noreturn]] void fail_as_not_running() const;
  Task<Turns::Turn> begin_change();
  void announce(std::string_view what);
  Task<> save();
  Task<> save_if_possible();
  Task<> boot(Time deadline);
  std::uint16_t listen_for(Forward forward);
  void adopt(std::shared_ptr<Machine> machine);
  Task<> flush_if_possible();
  Task<> end_machine();
  Task<> clear_up();
  Task<> destroy();
  Task<bool> busy() const;

  static Task<> watch_machine(std::shared_ptr<Sandbox> self, std::shared_ptr<Machine> machine);
  static Task<> watch_owner(std::shared_ptr<Sandbox> self);

  const SandboxContext& context_;
  Runtime& runtime_;
  SandboxRecord record_;
  Forwards forwards_;
  Turns turns_;
  std::shared_ptr<Machine> machine_;
  std::optional<Descriptor> owner_;
  std::optional<std::string> error_;  // Why it could not be removed.
  bool restoring_ = false;            // Its saved memory is gone before it runs, and its clients must go on waiting.
  bool booting_ = false;
  bool removed_ = false;
};

}  // namespace berth
