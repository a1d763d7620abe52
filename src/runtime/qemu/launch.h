#pragma once

#include <span>
#include <string>
#include <vector>

#include "runtime/qemu/folder.h"

// Starting QEMU, confined: it sees the system's programs and the files of its own machine, has no network, sees no
// other process, and is not root.
namespace berth {

inline constexpr const char* qemu_program = "qemu-system-x86_64";
inline constexpr std::string_view qemu_helper_word = "qemu-helper";

enum class QemuTask : std::uint8_t {
  boot,
  restore,  // From the folder's saved memory, which it maps and never changes.
};

// Whether KVM is there for this user, and the CPU has what it needs.
bool kvm_works();

struct StartedQemu {
  pid_t pid;
  Fd pidfd;
  Fd network;  // The far end of its network card, a frame to a datagram.
};

// It is recorded in the folder before it can run. Its sockets can be dialled at once. Blocks.
StartedQemu start_qemu(const VmFolder& folder, const VmShape& shape, QemuTask task, bool throwaway);

// berthd's main in that helper, given what follows the word.
int run_qemu_helper(std::span<const std::string> arguments);

}  // namespace berth
