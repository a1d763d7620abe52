#pragma once

#include <string>

// The kernel of a VM. Calls block.
namespace berth {

// Fills a folder with `vmlinux`, which starts sooner than a packed kernel does, and with the `modules` that a guest
// needs, from a tree such as /lib/modules/VERSION.
void prepare_kernel(const std::string& vmlinuz, const std::string& modules, const std::string& folder);

// The agent as /init, and those modules.
void write_initrd(const std::string& agent, const std::string& kernel_folder, const std::string& path);

// A kernel that was prepared with another count lacks some.
size_t count_of_needed_modules();

}  // namespace berth
