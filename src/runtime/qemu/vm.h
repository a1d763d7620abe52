#pragma once

#include "link/serial.h"
#include "runtime/qemu/launch.h"
#include "runtime/qemu/monitor.h"
#include "runtime/runtime.h"

namespace berth {

// One QEMU process.
class Vm final : public Machine, public std::enable_shared_from_this<Vm> {
 public:
  static Task<std::shared_ptr<Vm>> start(Loop& loop, VmFolder folder, VmShape shape, QemuTask task, bool throwaway);
  // Null unless one runs in that folder.
  static std::shared_ptr<Vm> find(Loop& loop, const VmFolder& folder);

  Vm(Loop& loop, VmFolder folder, VmShape shape, StartedQemu process);

  // For one that was started to restore. Its saved memory is used up, since its disk will change.
  Task<> load_memory(bool throwaway);
  // If the guest does not come up, the error has the last words of its console.
  Task<> await_agent(Time deadline);
  // For one that is stopped. It leaves `ram` and `state` in that folder.
  Task<> save_memory_to(VmFolder target);
  Task<> execute(std::string command);
  // Runs a command, so that the first real one finds all that it needs in memory.
  Task<> rehearse();
  // Only once. Until then, its frames go nowhere.
  Task<> connect(NetworkSpec network);
  // Only once. Its memory can then not be saved. `user` is shown as the owner of the files.
  Task<> mount(std::vector<Mount> mounts, std::string user);
  // From now on, while it runs, it is asked every few seconds whether it is there.
  void watch_health() { loop_.spawn(check_health(shared_from_this())); }

  Link& link() override { return link_; }
  [[nodiscard]] int pid() const override { return pid_; }
  Task<bool> wait_for_end(Time deadline) override;
  void ask_to_stop() override;
  void kill() override;
  Task<> set_paused(bool paused) override;
  [[nodiscard]] bool paused() const override { return paused_; }
  Task<> flush() override;
  void refine(Stats&) const override {}
  [[nodiscard]] std::string last_words() const override;

  [[nodiscard]] std::string trouble() const override { return trouble_; }

 private:
  static Task<> check_health(std::shared_ptr<Vm> self);
  Task<std::string> find_trouble();
  static Task<> watch(std::shared_ptr<Vm> self);
  Task<Monitor> monitor() { return Monitor::open(loop_, folder_.file(VmFolder::monitor)); }
  Task<> tell_time();
  Task<> run_on();

  Loop& loop_;
  VmFolder folder_;
  VmShape shape_;
  SerialLink link_;
  pid_t pid_;
  Descriptor process_;
  Fd network_;
  std::uint64_t console_start_ = 0;
  bool paused_ = false;
  std::uint64_t pauses_ = 0;
  std::string trouble_;
  bool ended_ = false;
  Notifier changed_;
};

}  // namespace berth
