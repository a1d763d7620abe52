#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "guest_agent.h"
#include "runtime/qemu/folder.h"
#include "runtime/qemu/monitor.h"

namespace berth::bench {

// What a bare QEMU has in common with one of berth's VMs.
struct BareModel {
  std::string folder;  // Holds `vmlinux`, `initrd`, the template, and a folder for each machine.
  std::string kernel_options;
  std::string base_disk;
  VmShape shape;
};

// A plain QEMU with qemu-ga as its guest's init. It is killed with this object, and its files go. Calls block.
class BareVm {
 public:
  // Boots one with its memory in a shared file, and saves the rest with x-ignore-shared.
  static void make_template(const BareModel& model);
  // Maps the template's memory privately.
  static std::shared_ptr<BareVm> from_template(const BareModel& model);

  // Stops it, saves it in full, copies its disk for each child, and lets it go on. Each child is yet to `load`.
  std::vector<std::shared_ptr<BareVm>> fork(size_t count);
  void load();

  [[nodiscard]] GuestAgent& agent() { return agent_.value(); }
  [[nodiscard]] pid_t pid() const { return qemu_.value().pid(); }

  explicit BareVm(BareModel model);
  BareVm(const BareVm&) = delete;
  ~BareVm();

 private:
  enum class Memory : std::uint8_t { in_template, in_state };

  static std::shared_ptr<BareVm> branch(const BareModel& model, const VmFolder& from, Memory memory);
  void start(const std::string& memory, const Words& options);
  void execute(std::string command, std::string arguments = "{}");
  void carry(Memory memory);  // In the next save or load.
  void save(const std::string& path, Memory memory);

  BareModel model_;
  VmFolder folder_;
  Fd state_;  // To load.
  Memory memory_ = Memory::in_state;
  std::optional<Child> qemu_;
  Loop loop_;
  std::optional<Monitor> monitor_;
  std::optional<GuestAgent> agent_;
};

}  // namespace berth::bench
