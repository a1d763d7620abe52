#include "runtime/qemu/qemu_runtime.h"

#include <csignal>
#include <filesystem>

#include "async/together.h"
#include "attach/agent_client.h"
#include "base/file.h"
#include "base/ids.h"
#include "base/log.h"
#include "base/units.h"
#include "base/version.h"
#include "protocol/json.h"
#include "runtime/container/trees.h"
#include "runtime/network.h"
#include "runtime/qemu/disk_import.h"
#include "runtime/qemu/parts.h"
#include "runtime/qemu/vm.h"

namespace berth {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

constexpr std::string_view never_started = "new";
constexpr std::string_view saved_memory = "saved";
constexpr std::string_view missing_qemu = "VMs need QEMU; run: sudo apt-get install qemu-system-x86 qemu-utils";

void require_possible(const MachineSpec& spec) {
  if (std::string_view(host_architecture) != "amd64") fail(Fault::invalid, "VMs run only on amd64");
  if (!find_program(qemu_program)) fail(Fault::unavailable, "{}", missing_qemu);
  if (spec.image.on_host)
    fail(Fault::invalid, "a VM cannot have the host's programs; give it another image, such as debian");
  if (spec.limits.memory_mb.value < 128 || spec.limits.cpus.value > 255)
    fail(Fault::invalid, "a VM has at least 128 MiB, and up to 255 CPUs");
}

void kill_whatever_runs_in(const VmFolder& folder) {
  const Fd pidfd = open_process(folder.read_process().value_or(ProcessIdentity{}));
  if (!pidfd) return;
  signal_process(pidfd.get(), SIGKILL);
  if (!wait_until_readable(pidfd.get(), after(30s))) fail(Fault::timed_out, "QEMU is stuck in the kernel");
}

class QemuRuntime final : public Runtime {
 public:
  QemuRuntime(Loop& loop, std::string folder, ContainerStore& images, std::string kernel)
      : loop_(loop), folder_(std::move(folder)), images_(images), parts_(loop, folder_, images, std::move(kernel)) {}

  Task<std::shared_ptr<Machine>> start(const MachineSpec& spec, Time deadline) override {
    require_possible(spec);
    const VmFolder folder = folder_of(spec.id);
    const Duration patience = -since(deadline);
    if (spec.spare) mark_as_never_started(folder);
    const bool was_suspended = is_suspended(spec.id);
    const bool is_new = !folder.has(VmFolder::disk);
    if (is_new) co_await parts_.branch(folder, spec, deadline);
    const bool is_fork = folder.has(never_started);

    auto spare = spares_.extract(spec.id);
    if ((is_new || spare) && !spec.throwaway && !spec.spare) co_await loop_.offload([&] { folder.flush(); });
    std::shared_ptr<Vm> vm = spare ? spare.mapped() : co_await restore(folder, spec.throwaway);
    const bool is_restored = vm != nullptr;
    if (!vm) vm = co_await boot(folder, spec.throwaway);
    vm->lost_memory = was_suspended && !is_restored;
    try {
      co_await set_up(*vm, spec, is_fork, was_suspended ? std::max<Duration>(patience, 1min) : patience);
    } catch (const Error& error) {
      // Its memory is now nowhere else, so it runs on as it is.
      if (!was_suspended || !is_restored || is_fork) throw;
      log::error("cannot set up a restored VM", {{"name", spec.name}, {"error", error.what()}});
    }
    for (const std::string_view name : {VmFolder::kernel, VmFolder::initrd}) folder.drop(name);
    if (spec.spare) {
      co_await vm->rehearse();
      spares_[spec.id] = vm;
    } else {
      folder.drop(never_started);
    }
    if (!spare) vm->watch_health();
    co_return vm;
  }

  std::shared_ptr<Machine> find(const std::string& id) override { return Vm::find(loop_, folder_of(id)); }

  // The guest reads its own disk, so that no program of the host has to parse it.
  Task<Image> capture_files(const std::string& id, Machine* machine, Image base, ReportProgress report) override {
    if (machine == nullptr || machine->paused()) fail(Fault::conflict, "a VM must be running to be committed");
    const std::string tree = co_await loop_.offload([&] { return begin_tree(images_); });
    base.size = co_await import_disk(loop_, machine->link(), images_, tree, folder_of(id).read_shape().disk_gb * gib,
                                     std::move(report));
    base.trees = {tree};
    co_return base;
  }

  Task<Image> fork(const std::string& id, Machine* machine, Image base, std::vector<std::string> children) override {
    const VmFolder parent = folder_of(id);
    const VmFolder memory = machine != nullptr ? VmFolder{parent.file(saved_memory)} : parent;
    const auto branch_all = [&] {
      for (const std::string& child : children) {
        mark_as_never_started(folder_of(child));
        folder_of(child).branch_from(parent, memory);
        folder_of(child).flush();
      }
    };
    const auto until_done = forget_saved_memory(parent);
    if (machine != nullptr) co_await save_memory(parent, *machine);
    co_await loop_.offload(branch_all);

    co_return base;
  }

  Task<> suspend(const std::string& id, Machine& machine) override {
    const VmFolder folder = folder_of(id);
    const auto until_done = forget_saved_memory(folder);
    const VmFolder memory = co_await save_memory(folder, machine);
    co_await loop_.offload([&] {
      for (const std::string_view name : {VmFolder::ram, VmFolder::state}) flush_file(memory.file(name));
      folder.flush();
      // Nothing may fail after this, or the machine would run on beside memory that it has left behind.
      for (const std::string_view name : {VmFolder::ram, VmFolder::state}) folder.link(memory.file(name), name);
    });
  }

  [[nodiscard]] bool is_suspended(const std::string& id) const override { return folder_of(id).has(VmFolder::state); }

  void forget_memory(const std::string& id) override {
    for (const std::string_view name : {VmFolder::state, VmFolder::ram}) folder_of(id).drop(name);
  }

  void kill(const std::string& id) override {
    signal_process(open_process(folder_of(id).read_process().value_or(ProcessIdentity{})).get(), SIGKILL);
  }

  Task<> tidy(const std::string& id) override {
    return loop_.offload([folder = folder_of(id)] {
      kill_whatever_runs_in(folder);
      if (folder.has(VmFolder::disk)) folder.flush();  // QEMU has not, if it began as a throwaway machine.
      for (const std::string_view name :
           {VmFolder::monitor, VmFolder::port, VmFolder::paused, VmFolder::kernel, VmFolder::initrd})
        folder.drop(name);
    });
  }

  Task<> destroy(const std::string& id) override {
    spares_.erase(id);
    return loop_.offload([folder = folder_of(id)] {
      kill_whatever_runs_in(folder);
      fs::remove_all(folder.path);
    });
  }

  Task<> sweep(std::set<std::string> known) override {
    return loop_.offload([this, known = std::move(known)] {
      std::error_code none;
      for (const auto& entry : fs::directory_iterator(folder_ + "/machines", none)) {
        const VmFolder folder{entry.path()};
        fs::remove_all(folder.file(saved_memory));
        if (known.contains(entry.path().filename()) || !folder.has(never_started)) continue;
        kill_whatever_runs_in(folder);
        fs::remove_all(folder.path);
      }
      for (const auto& image : fs::directory_iterator(folder_ + "/images", none)) {
        for (const auto& entry : fs::directory_iterator(image, none)) kill_whatever_runs_in({entry.path()});
      }
      parts_.sweep();
    });
  }

  Task<> trim() override {
    const auto turn = co_await trimming_.take();
    co_await loop_.offload([this] { parts_.sweep(); });
  }

  Task<> settle(Time) override { co_return; }

  [[nodiscard]] std::string console(const std::string& id) const override {
    return read_file_tail(folder_of(id).file(VmFolder::console), mib) + read_network_log(folder_of(id).path);
  }

  Task<std::vector<Finding>> diagnose() override {
    Finding finding{"VMs", Verdict::ok,
                    "KVM works; for a kernel of its own in each sandbox, put `runtime: qemu` in config.yaml"};
    if (!notice().empty()) finding = {"VMs", Verdict::warning, std::string(notice())};
    if (!find_program(qemu_program) || !find_program("qemu-img"))
      finding = {"VMs", Verdict::warning, std::string(missing_qemu)};
    if (const std::string& kernel = parts_.chosen_kernel(); !kernel.empty() && ::access(kernel.c_str(), R_OK) < 0)
      finding = {"VMs", Verdict::failed, fmt::format("cannot read the kernel {}: {}", kernel, describe_errno(errno))};
    co_return std::vector{finding};
  }

  [[nodiscard]] std::string network_obstacle() const override { return obstacle_to_any_network(); }

  [[nodiscard]] std::string_view notice() const override {
    return kvm_works() ? "" : "KVM does not work here, so VMs are emulated, and many times slower";
  }

 private:
  [[nodiscard]] VmFolder folder_of(const std::string& id) const { return {folder_ + "/machines/" + id}; }

  Task<> set_up(Vm& vm, const MachineSpec& spec, bool is_fork, Duration patience) {
    co_await vm.await_agent(after(patience));
    co_await vm.mount(spec.mounts, spec.setup.user);  // First, since the working folder may be in one.
    VmSetup setup{spec.setup, spec.name, spec.id, random_hex(64), unix_ms(), is_fork};
    std::erase(setup.machine_id, '-');
    setup.guest.memory_bytes = spec.limits.memory_mb.value * mib;
    setup.guest.process_rlimit = spec.limits.processes.value;
    setup.guest.has_network |= spec.spare;
    // Then all files of its image are root's.
    if (!has_only_root_) has_only_root_ = co_await loop_.offload([this] { return images_.ids().single(); });
    if (has_only_root_ == true) setup.guest.user = "0";
    const auto agent = co_await vm.link().open();
    const auto tell = [&]() -> Task<> {
      co_await ask_agent(*agent, {.method = "POST", .target = "/vm/setup", .body = to_json(setup)}, patience);
    };
    co_await (spec.spare ? tell() : together(tell(), vm.connect(spec.network), [] {}));
  }

  // So that a sweep may remove it, unless a sandbox has that id by then.
  static void mark_as_never_started(const VmFolder& folder) {
    folder.make();
    write_file(folder.file(never_started), "");
  }

  // When the result goes. By then its files have other names, unless something has failed.
  static std::shared_ptr<void> forget_saved_memory(const VmFolder& folder) {
    return {nullptr, [path = folder.file(saved_memory)](void*) {
              std::error_code left_for_the_sweep;
              fs::remove_all(path, left_for_the_sweep);
            }};
  }

  Task<VmFolder> save_memory(VmFolder folder, Machine& machine) {
    const VmFolder memory{folder.file(saved_memory)};
    co_await loop_.offload([&] {
      fs::remove_all(memory.path);
      memory.make();
    });
    co_await dynamic_cast<Vm&>(machine).save_memory_to(memory);
    co_return memory;
  }

  // Null if there is no saved memory, or if it cannot be loaded, as after an upgrade of QEMU.
  Task<std::shared_ptr<Vm>> restore(VmFolder folder, bool throwaway) {
    if (!folder.has(VmFolder::state)) co_return nullptr;
    const VmShape shape = folder.read_shape();
    if (!folder.has(VmFolder::ram) || (shape.kvm && !kvm_works())) co_return nullptr;
    const auto vm = co_await Vm::start(loop_, folder, shape, QemuTask::restore, throwaway);
    try {
      co_await vm->load_memory(throwaway);
      co_return vm;
    } catch (const std::exception& error) {
      // After any other failure, the memory stays for another try.
      if (read_file_tail(folder.file(VmFolder::console), 200).find("load of migration failed") == std::string::npos) {
        fail(Fault::failed, "the VM could not be restored: {}. {}; to give up its memory, run: berth start --boot",
             error.what(), vm->last_words());
      }
      log::info("cannot load a VM's memory, so it boots", {{"error", error.what()}, {"qemu", vm->last_words()}});
    }
    vm->kill();
    co_await vm->wait_for_end(after(30s));
    co_return nullptr;
  }

  Task<std::shared_ptr<Vm>> boot(VmFolder folder, bool throwaway) {
    VmShape shape = folder.read_shape();
    co_await parts_.supply_kernel(folder);
    for (const std::string_view name : {VmFolder::state, VmFolder::ram}) folder.drop(name);
    if (std::exchange(shape.kvm, kvm_works()) != kvm_works()) folder.write_shape(shape);
    if (!throwaway) co_await loop_.offload([&] { folder.flush(); });
    co_return co_await Vm::start(loop_, folder, shape, QemuTask::boot, throwaway);
  }

  Loop& loop_;
  std::string folder_;
  ContainerStore& images_;
  VmParts parts_;
  std::map<std::string, std::shared_ptr<Vm>> spares_;
  Turns trimming_;
  std::optional<bool> has_only_root_;
};

}  // namespace

std::unique_ptr<Runtime> make_qemu_runtime(Loop& loop, std::string folder, ContainerStore& images, std::string kernel) {
  return std::make_unique<QemuRuntime>(loop, std::move(folder), images, std::move(kernel));
}

}  // namespace berth
