// berth's side is its CLI. qemu-ga is driven from this process, over a virtio-serial port that stays open.
//
// A command: guest-exec, then guest-exec-status until it has ended. That keeps only 16 MiB of output, so more takes
//   several commands.
// A file: guest-file-open, then guest-file-write or guest-file-read for each chunk.
// A tree: one tar as a file, which a command unpacks. That is many times faster than to write each file.
// A sync: a first one is the same. A later one lists the names, sizes and times on both sides, and compares them.
//
// Each copy goes to a new name, and is checked and removed after its clock has stopped. Neither side waits for a disk.

#include "vm_link.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "base/file.h"
#include "base/ids.h"
#include "base/text.h"
#include "files.h"

namespace berth::bench {
namespace {

constexpr size_t large_bytes = 64 * mib;

using Runner = std::function<std::string(const Words&)>;

std::string on_host(const Words& argv) { return output_of(argv); }

// Of a file, or of all in a tree.
std::string checksum(const Runner& run, const std::string& path) {
  return run({"sh", "-c", R"(find "$0" -type f | LC_ALL=C sort | xargs cat | cksum)", path});
}

Words listing(const Runner& run, const std::string& tree) {
  const std::string text = run({"find", tree, "-type", "f", "-printf", "%P %s %Ts\n"});
  const auto lines = split(text, '\n');
  Words sorted(lines.begin(), lines.end());
  std::ranges::sort(sorted);
  return sorted;
}

class LinkRows {
 public:
  LinkRows(const Report& report, std::string vm, GuestAgent& peer, std::string scratch)
      : report_(report), vm_(std::move(vm)), peer_(peer), scratch_(std::move(scratch)) {}

  void commands() {
    compare("`berth x -- true` in a VM", running({berth_x(vm_) + Words{"true"}}), [&] { peer_.run({"true"}); },
            {.rounds = 7, .burst = 7});
    const auto zeros = [](size_t size) { return Words{"head", "-c", std::to_string(size), "/dev/zero"}; };
    const Trial in_parts = [&] {
      size_t size = 0;
      for (size_t part = 0; part < large_bytes / GuestAgent::largest_output; ++part)
        size += peer_.run(zeros(GuestAgent::largest_output)).size();
      require_equal("the size of the output", std::to_string(size), std::to_string(large_bytes));
    };
    compare("64 MiB of output from a VM", running({berth_x(vm_) + zeros(large_bytes), 0, large_bytes}), in_parts,
            bulk_);
  }

  void file_in() {
    const std::string work = "cp into a VM, one 64 MiB file";
    if (!report_.wants(work)) return;
    const std::string source = scratch_ + "/bulk";
    on_host(filling(source));
    const auto ours = [&](const std::string& to) { output_of({"berth", "cp", source, in_vm(to)}); };
    const auto theirs = [&](const std::string& to) { peer_.write_file(to, read_file(source, large_bytes)); };
    const std::string sum = checksum(on_host, source);
    compare(work, copying(ours, in_ours_, "/work", sum), copying(theirs, in_theirs_, "/work", sum), bulk_);
  }

  void file_out() {
    const std::string work = "cp out of a VM, one 64 MiB file";
    if (!report_.wants(work)) return;
    const std::string source = "/work/bulk";
    for (const Runner& run : {in_ours_, in_theirs_}) run(filling(source));
    const auto ours = [&](const std::string& to) { output_of({"berth", "cp", in_vm(source), to}); };
    const auto theirs = [&](const std::string& to) { write_file(to, peer_.read_file(source)); };
    compare(work, copying(ours, on_host, scratch_, checksum(in_ours_, source)),
            copying(theirs, on_host, scratch_, checksum(in_theirs_, source)), bulk_);
  }

  void trees() {
    const std::string source = scratch_ + "/tree";
    make_wide_tree(10, source);
    const std::string sum = checksum(on_host, source);
    const auto cp = [&](const std::string& to) { output_of({"berth", "cp", source, in_vm(to)}); };
    const auto push = [&](const std::string& to) { output_of({"berth", "sync", "push", source, in_vm(to)}); };
    const auto send_tar = [&](const std::string& to) {
      output_of({"tar", "-C", source, "-cf", source + ".tar", "."});
      peer_.write_file("/tmp/tree.tar", read_file(source + ".tar", large_bytes));
      peer_.run({"tar", "--no-same-owner", "--one-top-level=" + to, "-xf", "/tmp/tree.tar"});
    };
    const Trial theirs = copying(send_tar, in_theirs_, "/work", sum);
    compare("cp into a VM, 1,000 small files", copying(cp, in_ours_, "/work", sum), theirs, {.rounds = 3});
    compare("sync into a VM, 1,000 small files, first push", copying(push, in_ours_, "/work", sum), theirs,
            {.rounds = 3});

    const std::string work = "sync into a VM, 1,000 small files, nothing changed";
    if (!report_.wants(work)) return;
    const std::string synced = "/work/synced";
    push(synced);
    send_tar(synced);
    const Trial compare_listings = [&] {
      require_equal("the listing", join(listing(in_theirs_, synced), "\n"), join(listing(on_host, source), "\n"));
    };
    compare(work, [&] { push(synced); }, compare_listings, {.rounds = 7});
    require_equal("the synced tree's checksum", checksum(in_ours_, synced), sum);
  }

 private:
  static Words filling(const std::string& path) {
    return {"sh", "-c", fmt::format(R"(head -c {} /dev/urandom > "$0" && sync)", large_bytes), path};
  }

  [[nodiscard]] std::string in_vm(const std::string& path) const { return vm_ + ":" + path; }

  // Copies to a new name in a folder of the machine that `there` runs on.
  Trial copying(const std::function<void(const std::string&)>& copy, const Runner& there, const std::string& folder,
                const std::string& sum) {
    return [=, this] {
      const std::string path = folder + "/" + random_hex(8);
      copy(path);
      chores_.emplace_back([=] {
        require_equal("a copy's checksum", checksum(there, path), sum);
        there({"rm", "-r", path});
      });
    };
  }

  void compare(const std::string& work, const Trial& ours, const Trial& theirs, Schedule schedule) {
    schedule.chores = &chores_;
    report_.compare(work, ours, theirs, {"qemu-ga"}, std::move(schedule));
  }

  const Report& report_;
  std::string vm_;
  GuestAgent& peer_;
  std::string scratch_;
  Runner in_ours_ = [this](const Words& argv) { return output_of(berth_x(vm_) + argv); };
  Runner in_theirs_ = [this](const Words& argv) { return peer_.run(argv); };
  Schedule bulk_{.rounds = 3, .warm_up = false};  // Each takes seconds.
  Chores chores_;
};

}  // namespace

void vm_link_rows(const Report& report, const std::string& vm, GuestAgent& peer, const std::string& scratch) {
  LinkRows rows(report, vm, peer, scratch);
  rows.commands();
  rows.file_in();
  rows.file_out();
  rows.trees();
}

}  // namespace berth::bench
