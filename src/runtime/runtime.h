#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "image/image.h"
#include "link/link.h"
#include "protocol/agent_messages.h"
#include "protocol/daemon_messages.h"
#include "runtime/tool.h"

namespace berth {

struct Limit {
  std::int64_t value = 0;  // 0 is none.
  bool required = false;   // Somebody asked for it, so a runtime that cannot enforce it must fail.
};

struct Limits {
  Limit cpus;
  Limit memory_mb;
  Limit disk_gb;
  Limit processes;
};

// What a machine may reach.
struct NetworkSpec {
  [[nodiscard]] bool any() const { return open || !allow.empty(); }

  bool open = false;
  std::vector<std::string> allow;
};

struct MachineSpec {
  std::string id;
  std::string name;
  Image image;
  Limits limits;
  NetworkSpec network;
  std::vector<Mount> mounts;
  bool throwaway = false;  // It is never started again, so its disk need not survive a crash.
  bool spare = false;      // It waits for a second `start`, which makes it a sandbox. A sweep removes it until then.
  GuestSetup setup;
};

// A machine that runs, or did. It outlives this object, and the daemon.
class Machine {
 public:
  virtual ~Machine() = default;

  [[nodiscard]] virtual Link& link() = 0;
  [[nodiscard]] virtual int pid() const = 0;

  // False if it still runs at the deadline. Any number of tasks may wait.
  virtual Task<bool> wait_for_end(Time deadline) = 0;

  // Both return at once, and work on a paused machine too.
  virtual void ask_to_stop() = 0;
  virtual void kill() = 0;

  virtual Task<> set_paused(bool paused) = 0;
  [[nodiscard]] virtual bool paused() const = 0;

  // Has the guest write out what it holds for its disk.
  virtual Task<> flush() { co_return; }

  // Corrects the figures that the guest cannot know for itself.
  virtual void refine(Stats& stats) const = 0;
  // Why it has ended, if that was a failure of its own.
  [[nodiscard]] virtual std::string last_words() const { return {}; }

  // Why it does not answer although it should, for as long as that lasts.
  [[nodiscard]] virtual std::string trouble() const { return {}; }
  // Called when that begins or ends.
  std::function<void()> on_trouble = [] {};

  bool lost_memory = false;  // It was suspended, and had to boot.
};

// Does the work while the machine is paused, and leaves it as it was. It is null if it does not run.
Task<> while_paused(Machine* machine, Task<> work);

// Starts machines and keeps their disks. The caller does one thing at a time with each id.
class Runtime {
 public:
  virtual ~Runtime() = default;

  // Returns once the agent answers. The first start makes the disk; after a failed one, call `tidy` or `destroy`.
  virtual Task<std::shared_ptr<Machine>> start(const MachineSpec& spec, Time deadline) = 0;

  // The machine that an earlier daemon started, if it still runs.
  virtual std::shared_ptr<Machine> find(const std::string& id) = 0;

  // Its files as they are at one moment, as an image with a new tree. The machine is null if it does not run.
  virtual Task<Image> capture_files(const std::string& id, Machine* machine, Image base, ReportProgress report) = 0;

  // Sees to it that the children, once started, go on from where this one is. It must be paused, or null if it does
  // not run. Gives the image that they are to have.
  virtual Task<Image> fork(const std::string& id, Machine* machine, Image base, std::vector<std::string> children) = 0;
  // Saves a paused machine's memory, for its next start. The caller then kills it.
  virtual Task<> suspend(const std::string& id, Machine& machine) = 0;
  [[nodiscard]] virtual bool is_suspended(const std::string& id) const = 0;

  // So that its next start boots.
  virtual void forget_memory(const std::string& /*id*/) {}

  // The one call that may come while another with that id is under way. That one then fails soon.
  virtual void kill(const std::string& id) = 0;

  // For a machine that has ended: frees all but its disk, or all. Both can be repeated.
  virtual Task<> tidy(const std::string& id) = 0;
  virtual Task<> destroy(const std::string& id) = 0;

  // Once, at the daemon's start: frees what no machine among `known` needs.
  virtual Task<> sweep(std::set<std::string> known) = 0;

  // Frees what it has made from images that have gone.
  virtual Task<> trim() { co_return; }

  // Waits for cleaning that goes on in the background.
  virtual Task<> settle(Time deadline) = 0;

  // The end of what the machine's console printed.
  [[nodiscard]] virtual std::string console(const std::string& id) const = 0;

  virtual Task<std::vector<Finding>> diagnose() = 0;
  // Why its machines can have no network here, with the fix. Empty if they can.
  [[nodiscard]] virtual std::string network_obstacle() const = 0;
  // What a person should know of each new machine, if anything.
  [[nodiscard]] virtual std::string_view notice() const { return {}; }
};

}  // namespace berth
