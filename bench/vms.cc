// berth's side is always its CLI, with a VM of the default size. The bare QEMU has the same machine type, CPUs, memory,
// kernel, kernel options, base disk and locale. It is not confined, and this process drives it over QMP and qemu-ga.
//
// From a template: `berth run --vm -- echo ok`, until that line. The bare side copies the template's qcow2, starts a
//   QEMU that maps the template's memory with share=off, loads the rest with x-ignore-shared, and runs `echo ok`.
// Cold boot: `berth start` of a stopped VM, then `berth x -- echo ok`.
// From a pool: the same `berth run` once the pool is full, beside `docker run --rm`, each until its line.
// Fork: `berth fork`, then `berth x` in all children at once. The bare parent, which came from the template too, is
//   stopped, saved in full to a file, and goes on once its disk is copied and flushed for each child. The children
//   load that file all at once. On both sides, each reads what its parent has written just before.
//
// No removal is timed. vm_link.cc has the rows for commands and files.

#include "vms.h"

#include <fmt/format.h>

#include <filesystem>
#include <future>
#include <thread>

#include "bare_vm.h"
#include "base/file.h"
#include "base/text.h"
#include "client/client.h"
#include "vm_link.h"

namespace berth::bench {
namespace {

using namespace std::chrono_literals;

// The pause lets what was removed last be gone.
constexpr auto settling_time = 300ms;

Words echo_ok() { return {"echo", "ok"}; }
Words berth_run() { return Words{"berth", "run", "--vm", "--"} + echo_ok(); }

// It lasts until it is removed, or scripts/bench cleans up.
Instance new_vm(const Home& home) {
  Loop loop;
  Client client(loop, Endpoint::local(home));
  return loop.run(client.create({.image = "debian", .runtime = "qemu"}));
}

void remove_vms(const Words& names) { output_of(Words{"berth", "rm", "--force"} + names); }

BareModel make_bare_template(const Home& home, const std::string& folder) {
  const Instance vm = new_vm(home);
  const VmFolder ours{home.path + "/vms/machines/" + vm.id};
  const std::string command_line = output_of(berth_x(vm.name) + Words{"cat", "/proc/cmdline"});
  const BareModel model{.folder = folder,
                        .kernel_options = command_line.substr(0, command_line.find(" -- ")),
                        .base_disk = folder + "/base",
                        .shape = ours.read_shape()};
  std::filesystem::create_hard_link(ours.file(VmFolder::base), model.base_disk);
  remove_vms({vm.name});
  BareVm::make_template(model);
  ::sync();
  return model;
}

void template_rows(const Report& report, const Home& home, const BareModel& model) {
  const std::string work = "A VM from its template, to the first result";
  if (!report.wants(work)) return;
  Chores chores;
  const Trial ours = awaiting_line(berth_run(), "ok", chores);
  const std::string stopped = new_vm(home).name;
  const Trial stop = [&] { output_of({"berth", "stop", stopped}); };
  stop();
  const Trial boot = [&] {
    output_of({"berth", "start", stopped});
    awaiting_line(berth_x(stopped) + echo_ok(), "ok", chores)();
    chores.push_back(stop);
  };
  const Trial bare = [&] {
    auto vm = BareVm::from_template(model);
    require_equal("the bare QEMU", vm->agent().run(echo_ok()), "ok\n");
    chores.emplace_back([kept_until_then = std::move(vm)] {});
  };
  report.compare(work, ours, boot, {"its own cold boot", 8}, {.rounds = 5, .pause = settling_time, .chores = &chores});
  report.compare(work, ours, bare, {"bare QEMU restore", 1.5, true},
                 {.rounds = 11, .pause = settling_time, .chores = &chores});
  remove_vms({stopped});
}

void pool_row(const Report& report, const Home& home) {
  const std::string work = "A VM from a warm pool, to the first result";
  if (!report.wants(work)) return;
  write_file(home.config(), "pools:\n  - image: debian\n    size: 2\n");
  Loop loop;
  Client client(loop, Endpoint::local(home));
  loop.run(client.shut_down(Client::Shutdown::daemon_only));  // The next daemon reads that.
  const Trial fill = [] { output_of({"berth", "pool", "fill"}); };
  fill();
  Chores chores;
  report.compare(work, awaiting_line(berth_run(), "ok", chores),
                 awaiting_line(Words{"docker", "run", "--rm", "bench"} + echo_ok(), "ok", chores),
                 {"`docker run --rm`", 10}, {.rounds = 11, .pause = settling_time, .prepare = fill, .chores = &chores});
  output_of({"berth", "pool", "drain"});
}

template <class Item>
void all_at_once(const std::vector<Item>& items, const auto& work) {
  std::vector<std::future<void>> results;
  results.reserve(items.size());
  for (const Item& item : items) results.push_back(std::async(std::launch::async, work, item));
  for (auto& result : results) result.get();
}

void fork_row(const Report& report, const Home& home, const BareModel& model, size_t count) {
  const std::string work = fmt::format("Fork of a VM into {}, until each answers", count);
  if (!report.wants(work)) return;
  const std::string parent = new_vm(home).name;
  const auto bare_parent = BareVm::from_template(model);
  Words names;
  while (names.size() < count) names.push_back(fmt::format("child-{}", names.size()));

  std::string token;
  const Trial write_token = [&] {
    token = random_hex(16);
    const Words write{"sh", "-c", R"(printf %s "$0" > /tmp/token)", token};
    output_of(berth_x(parent) + write);
    bare_parent->agent().run(write);
  };
  write_token();
  const Words read_token{"cat", "/tmp/token"};

  Chores chores;
  const Trial ours = [&] {
    output_of(Words{"berth", "fork", parent} + names);
    all_at_once(names,
                [&](const std::string& name) { require_equal(name, output_of(berth_x(name) + read_token), token); });
    chores.emplace_back([&] { remove_vms(names); });
  };
  const Trial bare = [&] {
    auto children = bare_parent->fork(count);
    all_at_once(children, [&](const std::shared_ptr<BareVm>& child) {
      child->load();
      require_equal("a bare child", child->agent().run(read_token), token);
    });
    chores.emplace_back([kept_until_then = std::move(children)] {});
  };
  report.compare(work, ours, bare, {"bare QEMU save and restore", 1.5, true},
                 {.rounds = 5, .pause = settling_time, .prepare = write_token, .chores = &chores});
  remove_vms({parent});
}

void memory_row(const Report& report, const Home& home, const BareModel& model) {
  const std::string work = "Memory of its own of an idle VM";
  if (!report.wants(work)) return;
  const Instance ours = new_vm(home);
  const auto bare = BareVm::from_template(model);
  output_of(berth_x(ours.name) + Words{"true"});
  bare->agent().run({"true"});
  std::this_thread::sleep_for(2s);
  Report::memory(work, resident_bytes(ours.pid.value(), "RssAnon:"), "bare QEMU",
                 resident_bytes(bare->pid(), "RssAnon:"), 40);
  remove_vms({ours.name});
}

}  // namespace

void vm_rows(const Report& report, const Home& home, const std::string& scratch) {
  const std::string folder = scratch + "/bare";
  if (!path_exists(folder)) return;
  const BareModel model = make_bare_template(home, folder);
  template_rows(report, home, model);
  pool_row(report, home);
  for (const size_t count : {1, 10}) fork_row(report, home, model, count);
  memory_row(report, home, model);

  const std::string ours = new_vm(home).name;
  vm_link_rows(report, ours, BareVm::from_template(model)->agent(), scratch);
  remove_vms({ours});
}

}  // namespace berth::bench
