#include "runtime/qemu/folder.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <filesystem>

#include "base/file.h"
#include "protocol/codec.h"
#include "runtime/described.h"

namespace berth {

BERTH_MESSAGE(VmShape, version, cpus, memory_mb, disk_gb, kvm, mark)

bool VmFolder::has(std::string_view name) const { return path_exists(file(name)); }
void VmFolder::drop(std::string_view name) const { std::filesystem::remove(file(name)); }

// QEMU may run as another user, who is given single files from here. The home keeps all others out.
void VmFolder::make() const {
  std::filesystem::create_directories(path);
  check(::chmod(path.c_str(), 0711), "cannot make {}", path);
}

void VmFolder::flush() const {
  for (const std::string& name : {file(disk), file(shape), path}) flush_file(name);
}

void VmFolder::link(const std::string& from, std::string_view name) const {
  drop(name);
  std::filesystem::create_hard_link(from, file(name));
}

void VmFolder::branch_from(const VmFolder& parent, const VmFolder& memory) const {
  make();
  link(parent.file(base), base);
  // The kernel shares the blocks where the file system can.
  const Fd from = open_file(parent.file(disk), O_RDONLY);
  const Fd to = open_file(file("disk.new"), O_WRONLY | O_CREAT | O_TRUNC);
  while (check(::copy_file_range(from.get(), nullptr, to.get(), nullptr, size_t{1} << 30, 0),
               "cannot copy a disk to {}", path) > 0)
    continue;
  write_shape(parent.read_shape());
  if (memory.has(state)) {
    for (const std::string_view name : {ram, state}) link(memory.file(name), name);
  }
  std::filesystem::rename(file("disk.new"), file(disk));
}

VmShape VmFolder::read_shape() const {
  auto stored = from_json<VmShape>(read_file(file(VmFolder::shape)));
  if (stored.version > VmShape::current_version) fail(Fault::failed, "{} is from a newer berth; upgrade", path);
  return stored;
}

void VmFolder::write_shape(const VmShape& value) const { write_file(file(VmFolder::shape), to_json(value)); }

std::optional<ProcessIdentity> VmFolder::read_process() const {
  try {
    return from_json<ProcessIdentity>(try_read_file(file("process.json")).value_or(""));
  } catch (const Error&) {
    return std::nullopt;
  }
}

void VmFolder::write_process(const ProcessIdentity& process) const {
  write_file(file("process.json"), to_json(process));
}

void flush_file(const std::string& path) { check(::fsync(open_file(path, O_RDONLY).get()), "cannot write {}", path); }

}  // namespace berth
