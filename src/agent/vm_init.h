#pragma once

#include "base/fd.h"
#include "protocol/agent_messages.h"

// What the agent does as the first process of a VM. Calls block.
namespace berth {

inline constexpr std::string_view vm_init_word = "vm-init";

// Loads the drivers, makes the disk the root, mounts the rest, and gives the serial port to the host.
Fd boot_vm();

// Makes this machine differ from all others that were restored from the same memory.
void take_identity(const VmSetup& setup);
void set_clock(std::int64_t unix_ms);

// Mounts the folder that the host serves on that serial port.
void mount_from_port(std::string_view number, const std::string& path);

// Every machine of one template has the same devices, so one without a network must hide its own.
void unplug_network();

// Once all other processes have ended.
[[noreturn]] void power_off();

}  // namespace berth
