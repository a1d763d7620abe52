#pragma once

#include <map>
#include <set>

#include "async/turns.h"
#include "runtime/container/store.h"
#include "runtime/qemu/folder.h"
#include "runtime/runtime.h"

namespace berth {

// What VMs are made from: a kernel, each image as a disk, and a template for each image and shape. Each is made at its
// first use, and can always be made again.
class VmParts {
 public:
  // `kernel` is a vmlinuz; if empty, Debian's is fetched.
  VmParts(Loop& loop, std::string folder, ContainerStore& images, std::string kernel)
      : loop_(loop), folder_(std::move(folder)), images_(images), chosen_kernel_(std::move(kernel)) {}

  // Gives the folder a disk and saved memory of that image and shape.
  Task<> branch(VmFolder into, const MachineSpec& spec, Time deadline);
  // Gives it today's kernel and agent, to boot with.
  Task<> supply_kernel(VmFolder into);

  [[nodiscard]] const std::string& chosen_kernel() const { return chosen_kernel_; }

  // Frees what was made from images that have gone. Blocks.
  void sweep() const;

 private:
  Task<std::string> kernel();
  Task<> fetch_kernel(std::string work);
  Task<std::string> base_disk(const Image& image, std::int64_t size_gb);
  Task<> make_template(VmFolder folder, const MachineSpec& spec, VmShape shape, Time deadline);

  Loop& loop_;
  std::string folder_;
  ContainerStore& images_;
  std::string chosen_kernel_;
  Turns kernel_turns_;
  std::map<std::string, Turns> image_turns_;
};

}  // namespace berth
