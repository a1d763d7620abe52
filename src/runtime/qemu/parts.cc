#include "runtime/qemu/parts.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <filesystem>

#include "base/file.h"
#include "base/ids.h"
#include "base/text.h"
#include "base/units.h"
#include "files/digest.h"
#include "image/kernel.h"
#include "runtime/container/helper.h"
#include "runtime/qemu/vm.h"
#include "runtime/tool.h"

namespace berth {
namespace {

namespace fs = std::filesystem;

std::string agent_program() { return program_folder() + "/berth-agent"; }

// Changes when one of the files, or the text, does.
std::string fingerprint_of(std::initializer_list<std::string> paths, std::string text = {}) {
  for (const std::string& path : paths) {
    struct stat status{};
    check(::stat(path.c_str(), &status), "cannot read {}", path);
    text += fmt::format(" {} {}.{}", status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
  }
  return fmt::format("{:016x}", files::digest_of(text)[0]);
}

// A template is not trusted across a boot, so it is never synced to disk, and never meets another CPU.
std::string host_fingerprint(const std::string& kernel) {
  return fingerprint_of({kernel + "/vmlinux", agent_program(), find_program(qemu_program).value()},
                        identify_process(::getpid()).value().boot_id);
}

void remove_all_with(const std::string& folder, const std::string& prefix) {
  std::error_code none;
  for (const auto& entry : fs::directory_iterator(folder, none)) {
    if (entry.path().filename().native().starts_with(prefix)) fs::remove_all(entry);
  }
}

// The one that was used longest ago goes, and then the base disks that nothing links to.
void make_room_for_template(const std::string& of_image) {
  constexpr size_t most_templates = 8;
  std::multimap<fs::file_time_type, fs::path> by_use;
  for (const auto& entry : fs::directory_iterator(of_image)) {
    if (entry.is_directory()) by_use.emplace(entry.last_write_time(), entry);
  }
  if (by_use.size() < most_templates) return;
  fs::remove_all(by_use.begin()->second);
  for (const auto& entry : fs::directory_iterator(of_image)) {
    if (entry.is_regular_file() && entry.hard_link_count() == 1) fs::remove(entry);
  }
}

}  // namespace

Task<> VmParts::fetch_kernel(std::string work) {
  constexpr std::string_view depends = "Depends: ";
  std::string package;
  const auto note = [&](std::string line) -> Task<> {
    if (package.empty() && trim(line).starts_with(depends)) package = trim(line).substr(depends.size());
    co_return;
  };
  if (find_program("apt-cache"))
    co_await run_tool(loop_, {.argv = {"apt-cache", "depends", "linux-image-cloud-amd64", "apt"}}, "apt", note);
  if (!package.starts_with("linux-image-")) {
    fail(Fault::unavailable,
         "apt has no linux-image-cloud-amd64 here; run apt-get update, or name a kernel in config.yaml");
  }
  co_await run_tool(
      loop_, {.argv = {"apt-get", "-qq", "-o", "APT::Sandbox::User=root", "download", package}, .folder = work}, "apt");
  co_await run_tool(loop_, {.argv = {"dpkg-deb", "--extract", fs::directory_iterator(work)->path(), work + "/package"}},
                    "dpkg");
  co_await loop_.offload([&] {
    for (const auto& entry : fs::directory_iterator(work + "/package/boot")) {
      if (entry.path().filename().native().starts_with("vmlinuz"))
        prepare_kernel(entry.path(), work + "/package", work + "/kernel");
    }
  });
}

Task<std::string> VmParts::kernel() {
  const auto turn = co_await kernel_turns_.take();
  const std::string folder =
      fmt::format("{}/kernel-{}-{}", folder_, chosen_kernel_.empty() ? "debian" : fingerprint_of({chosen_kernel_}),
                  count_of_needed_modules());
  const std::string work = folder_ + "/kernel.new";
  if (!path_exists(folder)) {
    co_await loop_.offload([&] {
      fs::remove_all(work);
      fs::create_directories(work);
      if (chosen_kernel_.empty()) return;
      // /boot/vmlinuz-VERSION goes with /lib/modules/VERSION.
      const fs::path file = fs::canonical(chosen_kernel_);
      prepare_kernel(file, file.parent_path().parent_path() / "lib/modules" / cut(file.filename().native(), '-').second,
                     work + "/kernel");
    });
    if (chosen_kernel_.empty()) co_await fetch_kernel(work);
    co_await loop_.offload([&] {
      for (const auto& entry : fs::recursive_directory_iterator(work + "/kernel")) flush_file(entry.path());
      remove_all_with(folder_, folder.substr(folder_.size() + 1, folder.rfind('-') - folder_.size()));
      fs::rename(work + "/kernel", folder);
      fs::remove_all(work);
    });
  }
  co_return folder;
}

Task<> VmParts::supply_kernel(VmFolder into) {
  const std::string folder = co_await kernel();
  co_await loop_.offload([&] {
    into.link(folder + "/vmlinux", VmFolder::kernel);
    write_initrd(agent_program(), folder, into.file(VmFolder::initrd));
  });
}

Task<std::string> VmParts::base_disk(const Image& image, std::int64_t size_gb) {
  const std::string path = fmt::format("{}/images/{}/disk-{}", folder_, image.trees.front(), size_gb);
  if (path_exists(path)) co_return path;
  if (!find_program("mke2fs")) fail(Fault::unavailable, "this needs mke2fs; run: sudo apt-get install e2fsprogs");
  co_await loop_.offload([&] {
    fs::remove(path + ".new");
    const Fd disk = open_file(path + ".new", O_RDWR | O_CREAT);
    check(::fchmod(disk.get(), 0666), "cannot make {}", path);
    check(::ftruncate(disk.get(), size_gb * static_cast<off_t>(gib)), "cannot make {}", path);
    std::vector<std::string> step{"disk"};
    step.insert(step.end(), image.trees.begin(), image.trees.end());
    run_to_end(images_.helper(std::move(step), {disk.get()}));
    flush_file(path + ".new");
    fs::rename(path + ".new", path);
  });
  co_return path;
}

Task<> VmParts::make_template(VmFolder folder, const MachineSpec& spec, VmShape shape, Time deadline) {
  const std::string base = co_await base_disk(spec.image, shape.disk_gb);
  folder.make();
  folder.link(base, VmFolder::base);
  folder.write_shape(shape);
  co_await supply_kernel(folder);
  co_await run_tool(
      loop_,
      {.argv = {"qemu-img", "create", "-q", "-f", "qcow2", "-F", "raw", "-b", "base", "disk"}, .folder = folder.path},
      "qemu-utils");
  const auto vm = co_await Vm::start(loop_, folder, shape, QemuTask::boot, false);
  {
    const std::shared_ptr<void> ends_it(nullptr, [&](void*) { vm->kill(); });
    co_await vm->await_agent(deadline);
    co_await vm->rehearse();
    co_await vm->execute("stop");
    co_await vm->save_memory_to(folder);
  }
  co_await vm->wait_for_end(deadline);
}

Task<> VmParts::branch(VmFolder into, const MachineSpec& spec, Time deadline) {
  const Time asked_at = Clock::now();
  const VmShape shape{.cpus = spec.limits.cpus.value,
                      .memory_mb = spec.limits.memory_mb.value,
                      .disk_gb = spec.limits.disk_gb.value,
                      .kvm = kvm_works(),
                      .mark = random_hex(24)};
  const std::string of_image = fmt::format("{}/images/{}", folder_, spec.image.trees.front());
  const std::string of_shape = fmt::format("template-{}-{}-{}-", shape.cpus, shape.memory_mb, shape.disk_gb);
  const VmFolder model{
      fmt::format("{}/{}{}-{}", of_image, of_shape, shape.kvm ? "kvm" : "tcg", host_fingerprint(co_await kernel()))};
  if (!model.has(VmFolder::state)) {
    const auto turn = co_await image_turns_[of_image].take();
    if (!model.has(VmFolder::state)) {
      co_await loop_.offload([&] {
        fs::create_directories(of_image);
        remove_all_with(of_image, of_shape);
        make_room_for_template(of_image);
      });
      co_await make_template(model, spec, shape, deadline + since(asked_at));
    }
  }
  co_await loop_.offload([&] {
    ::utimensat(AT_FDCWD, model.path.c_str(), nullptr, 0);
    into.branch_from(model, model);
  });
}

void VmParts::sweep() const {
  std::error_code none;
  for (const auto& image : fs::directory_iterator(folder_ + "/images", none)) {
    if (!path_exists(images_.path() + "/trees/" + image.path().filename().string())) fs::remove_all(image);
  }
}

}  // namespace berth
