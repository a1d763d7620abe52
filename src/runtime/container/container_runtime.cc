#include "runtime/container/container_runtime.h"

#include <fcntl.h>

#include "async/notifier.h"
#include "base/error.h"
#include "base/file.h"
#include "base/log.h"
#include "base/text.h"
#include "base/units.h"
#include "runtime/container/machine.h"
#include "runtime/container/starter.h"
#include "runtime/container/trees.h"
#include "runtime/network.h"

namespace berth {
namespace {

using namespace std::chrono_literals;

Finding judge_cgroups(const Cgroup& cgroups) {
  std::vector<std::string> losses;
  if (cgroups.memory.empty()) losses.emplace_back("memory is limited for each process alone, by an rlimit");
  if (cgroups.pids.empty()) losses.emplace_back("processes are limited by an rlimit");
  if (cgroups.cpu.empty()) losses.emplace_back("CPUs cannot be limited");
  if (cgroups.freezer.empty()) losses.emplace_back("sandboxes cannot be paused");
  if (losses.empty()) return {"cgroups", Verdict::ok, cgroups.unified ? "v2, in " + cgroups.memory : "v1"};
  return {"cgroups", Verdict::warning, fmt::format("not delegated: {}; {}", join(losses, ", "), cgroup_fix)};
}

Finding judge_ids(const IdMap& ids) {
  if (!ids.single())
    return {"users", Verdict::ok, fmt::format("root in a sandbox is uid {} here", ids.users.at(0).host)};
  return {"users", Verdict::warning,
          "a sandbox has only root, who is you outside; for more, install uidmap, get a range in /etc/subuid and "
          "/etc/subgid (sudo usermod --add-subuids and --add-subgids), remove all sandboxes and images, and run berth "
          "down"};
}

class ContainerRuntime final : public Runtime {
 public:
  ContainerRuntime(Loop& loop, ContainerStore& store, std::string oci_choice)
      : loop_(loop), store_(store), oci_choice_(std::move(oci_choice)) {}

  Task<std::shared_ptr<Machine>> start(const MachineSpec& spec, Time deadline) override {
    auto started = co_await loop_.offload([&] { return start_container(store_, host(), spec, deadline); });
    co_return watch_container(loop_, store_.box(spec.id), started.placement, started.pid, std::move(started.pidfd));
  }

  std::shared_ptr<Machine> find(const std::string& id) override {
    const Box box = store_.box(id);
    const auto placement = box.read_placement();
    const auto identity = box.read_process();
    Fd pidfd = placement && identity ? open_process(*identity) : Fd();
    if (!pidfd || wait_until_readable(pidfd.get(), Clock::now())) return nullptr;
    return watch_container(loop_, box, *placement, identity->pid, std::move(pidfd));
  }

  Task<Image> capture_files(const std::string& id, Machine* machine, Image base, ReportProgress) override {
    if (base.trees.size() >= Image::most_trees) {
      fail(Fault::too_large, "its files have passed through {} commits and forks, which is the limit",
           Image::most_trees);
    }
    co_await while_paused(
        machine, loop_.offload([&] { base.trees.insert(base.trees.begin(), copy_changes(store_, store_.box(id))); }));
    co_return base;
  }

  Task<Image> fork(const std::string& id, Machine* machine, Image base, std::vector<std::string>) override {
    return capture_files(id, machine, std::move(base), report_to_nobody);
  }

  Task<> suspend(const std::string&, Machine&) override {
    fail(Fault::invalid, "only a VM can be suspended; a container can be paused");
  }
  [[nodiscard]] bool is_suspended(const std::string&) const override { return false; }

  void kill(const std::string& id) override {
    if (const auto machine = find(id)) machine->kill();
  }

  Task<> tidy(const std::string& id) override {
    kill(id);
    const Box box = store_.box(id);
    const auto try_to_free = [&] {
      const auto placement = box.read_placement();
      if (box.in_use() || (placement && !placement->cgroup.remove())) return false;
      ::unlink(box.socket().c_str());
      ::unlink(box.process().c_str());
      return true;
    };
    const Time deadline = after(30s);
    for (Duration pause = 1ms; !co_await loop_.offload(try_to_free); pause = std::min<Duration>(pause * 2, 100ms)) {
      if (Clock::now() > deadline) fail(Fault::timed_out, "a process of the sandbox is stuck in the kernel");
      co_await sleep_for(pause);
    }
  }

  Task<> destroy(const std::string& id) override {
    co_await tidy(id);
    const Box box = store_.box(id);
    const bool throwaway = box.read_placement().value_or(Placement{}).throwaway;
    const auto trash = co_await loop_.offload([&] { return store_.discard(box.relative); });
    if (!trash) co_return;
    if (throwaway) co_return loop_.spawn(empty_trash(*trash));
    co_await empty_trash(*trash);
  }

  Task<> sweep(std::set<std::string> known) override {
    for (std::string& trash : co_await loop_.offload([&] { return store_.sweep(known); })) {
      loop_.spawn(empty_trash(std::move(trash)));
    }
  }

  Task<> settle(Time deadline) override {
    while (removals_ > 0 && co_await removal_done_.wait(deadline)) continue;
  }

  [[nodiscard]] std::string console(const std::string& id) const override {
    return read_file_tail(store_.box(id).console(), mib) + read_network_log(store_.box(id).path);
  }

  [[nodiscard]] std::string network_obstacle() const override {
    if (Fd(::open(tun_device, O_RDWR | O_CLOEXEC))) return obstacle_to_any_network();
    return fmt::format("cannot open {0}: {1}; run: sudo modprobe tun; sudo chmod 666 {0}", tun_device,
                       describe_errno(errno));
  }

  Task<std::vector<Finding>> diagnose() override {
    return loop_.offload([this] {
      std::vector<Finding> findings;
      const auto judge = [&](std::string name, const std::function<Finding()>& find_out) {
        try {
          findings.push_back(find_out());
        } catch (const std::exception& error) {
          findings.push_back({std::move(name), Verdict::failed, error.what()});
        }
      };
      judge("OCI runtime", [&] { return Finding{"OCI runtime", Verdict::ok, host().oci.path()}; });
      judge("users", [&] { return judge_ids(store_.ids()); });
      judge("cgroups", [] { return judge_cgroups(Cgroup::find_parent()); });
      const std::string obstacle = network_obstacle();
      findings.push_back(
          {"network", obstacle.empty() ? Verdict::ok : Verdict::warning,
           obstacle.empty() ? "sandboxes reach the internet, and not this machine or its LAN" : obstacle});
      return findings;
    });
  }

 private:
  // A failure is not kept, so installing what was missing needs no restart.
  const ContainerHost& host() {
    const std::scoped_lock lock(host_mutex_);
    return host_ ? *host_ : host_.emplace(oci_choice_);
  }

  Task<> empty_trash(std::string place) {
    ++removals_;
    try {
      co_await loop_.offload([&] { store_.remove(place); });
    } catch (const std::exception& error) {
      log::error("cannot empty the trash; the next start tries again", {{"error", error.what()}});
    }
    --removals_;
    removal_done_.notify_all();
  }

  Loop& loop_;
  ContainerStore& store_;
  std::string oci_choice_;
  std::mutex host_mutex_;
  std::optional<ContainerHost> host_;
  int removals_ = 0;
  Notifier removal_done_;
};

}  // namespace

std::unique_ptr<Runtime> make_container_runtime(Loop& loop, ContainerStore& store, std::string oci_choice) {
  return std::make_unique<ContainerRuntime>(loop, store, std::move(oci_choice));
}

}  // namespace berth
