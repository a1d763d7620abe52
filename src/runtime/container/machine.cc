#include "runtime/container/machine.h"

#include <csignal>

#include "async/notifier.h"
#include "base/error.h"
#include "base/file.h"
#include "base/units.h"

namespace berth {
namespace {

using namespace std::chrono_literals;

class Container final : public Machine {
 public:
  Container(Loop& loop, const Box& box, Placement placement, pid_t pid, Fd pidfd)
      : link_(loop, box.socket()),
        placement_(std::move(placement)),
        pid_(pid),
        process_(loop, std::move(pidfd)),
        paused_(placement_.cgroup.frozen()) {
    // An earlier daemon may have died half-way through a pause.
    if (!paused_) thaw();
  }

  static Task<> watch(std::shared_ptr<Container> self) {
    co_await self->process_.readable();
    self->ended_ = true;
    self->changed_.notify_all();
  }

  Link& link() override { return link_; }
  [[nodiscard]] int pid() const override { return pid_; }
  [[nodiscard]] bool paused() const override { return paused_; }

  Task<bool> wait_for_end(Time deadline) override {
    while (!ended_ && co_await changed_.wait(deadline)) continue;
    co_return ended_;
  }

  void ask_to_stop() override { signal(SIGTERM); }
  void kill() override { signal(SIGKILL); }

  Task<> set_paused(bool paused) override {
    const Cgroup& cgroup = placement_.cgroup;
    if (cgroup.freezer.empty()) fail(Fault::forbidden, "pausing needs a cgroup; {}", cgroup_fix);
    cgroup.request_freeze(paused);
    for (const Time deadline = after(10s); cgroup.frozen() != paused; co_await sleep_for(1ms)) {
      if (Clock::now() < deadline && !ended_) continue;
      thaw();
      fail(Fault::timed_out, "a process in the sandbox did not pause, so all run on");
    }
    paused_ = paused;
  }

  void refine(Stats& stats) const override {
    const Limits& limits = placement_.limits;
    if (const auto used = placement_.cgroup.memory_used()) {
      stats.mem_total_bytes = std::min<std::uint64_t>(stats.mem_total_bytes, limits.memory_mb.value * mib);
      stats.mem_available_bytes = stats.mem_total_bytes - std::min(*used, stats.mem_total_bytes);
    }
    if (limits.cpus.value > 0) stats.cpus = static_cast<int>(limits.cpus.value);
    stats.processes = placement_.cgroup.process_count();
  }

 private:
  void signal(int number) {
    signal_process(process_.get(), number);
    if (paused_) thaw();
  }

  void thaw() {
    paused_ = false;
    if (path_exists(placement_.cgroup.freezer)) placement_.cgroup.request_freeze(false);
  }

  UnixLink link_;
  Placement placement_;
  pid_t pid_;
  Descriptor process_;
  bool paused_;
  bool ended_ = false;
  Notifier changed_;
};

}  // namespace

std::shared_ptr<Machine> watch_container(Loop& loop, const Box& box, Placement placement, pid_t pid, Fd pidfd) {
  auto container = std::make_shared<Container>(loop, box, std::move(placement), pid, std::move(pidfd));
  loop.spawn(Container::watch(container));
  return container;
}

}  // namespace berth
