#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "base/process.h"

namespace berth {

// What saved memory fits.
struct VmShape {
  static constexpr int current_version = 1;

  int version = current_version;
  std::int64_t cpus = 0;
  std::int64_t memory_mb = 0;
  std::int64_t disk_gb = 0;
  bool kvm = false;
  std::string mark;  // Of its serial link.
};

// The folder of a VM or of a template. Files that never change are hard links, so each lasts as long as its last user.
// Calls block.
struct VmFolder {
  [[nodiscard]] std::string file(std::string_view name) const { return path + "/" + std::string(name); }
  [[nodiscard]] bool has(std::string_view name) const;
  void drop(std::string_view name) const;

  // Together, a machine's saved memory. The state is written last and dropped first.
  static constexpr std::string_view ram = "ram";
  static constexpr std::string_view state = "state";
  // A qcow2 over the base, which is the image as ext4.
  static constexpr std::string_view disk = "disk";
  static constexpr std::string_view base = "base";
  static constexpr std::string_view shape = "shape.json";
  static constexpr std::string_view kernel = "vmlinux";
  static constexpr std::string_view initrd = "initrd";
  static constexpr std::string_view console = "console.log";
  static constexpr std::string_view monitor = "qmp.sock";
  static constexpr std::string_view port = "port.sock";
  static constexpr std::string_view paused = "paused";

  void make() const;
  // Its disk, its shape and its names.
  void flush() const;
  // Replaces what has that name.
  void link(const std::string& from, std::string_view name) const;
  // Makes this a machine with a copy of that one's disk, and with the memory that is saved in `memory`, if any is.
  void branch_from(const VmFolder& parent, const VmFolder& memory) const;

  [[nodiscard]] VmShape read_shape() const;
  void write_shape(const VmShape& value) const;
  [[nodiscard]] std::optional<ProcessIdentity> read_process() const;
  void write_process(const ProcessIdentity& process) const;

  std::string path;
};

// Returns when it is on the disk.
void flush_file(const std::string& path);

}  // namespace berth
