#include "runtime/qemu/vm.h"

#include <fcntl.h>
#include <sys/wait.h>

#include <filesystem>

#include "attach/agent_client.h"
#include "base/file.h"
#include "base/text.h"
#include "base/units.h"
#include "protocol/json.h"
#include "runtime/mounts.h"
#include "runtime/network.h"
#include "runtime/qemu/migration.h"
#include "share/mounting.h"

namespace berth {
namespace {

using namespace std::chrono_literals;

std::uint64_t size_of_console(const VmFolder& folder) {
  std::error_code missing;
  const std::uint64_t size = std::filesystem::file_size(folder.file(VmFolder::console), missing);
  return missing ? 0 : size;
}

// A guest that hangs is reported by whoever asks it for something next.
Task<> unless_it_hangs(std::shared_ptr<Vm> /*kept*/, Task<> task) {
  try {
    co_await std::move(task);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch)
  }
}

}  // namespace

Vm::Vm(Loop& loop, VmFolder folder, VmShape shape, StartedQemu process)
    : loop_(loop),
      folder_(std::move(folder)),
      shape_(std::move(shape)),
      link_(loop, folder_.file(VmFolder::port), shape_.mark),
      pid_(process.pid),
      process_(loop, std::move(process.pidfd)),
      network_(std::move(process.network)) {}

Task<std::shared_ptr<Vm>> Vm::start(Loop& loop, VmFolder folder, VmShape shape, QemuTask task, bool throwaway) {
  const std::uint64_t console_start = size_of_console(folder);
  auto vm = std::make_shared<Vm>(loop, folder, shape,
                                 co_await loop.offload([&] { return start_qemu(folder, shape, task, throwaway); }));
  vm->console_start_ = console_start;
  loop.spawn(watch(vm));
  co_return vm;
}

std::shared_ptr<Vm> Vm::find(Loop& loop, const VmFolder& folder) {
  const auto identity = folder.read_process();
  Fd pidfd = identity ? open_process(*identity) : Fd();
  if (!pidfd || wait_until_readable(pidfd.get(), Clock::now())) return nullptr;
  auto vm = std::make_shared<Vm>(loop, folder, folder.read_shape(), StartedQemu{identity->pid, std::move(pidfd)});
  loop.spawn(watch(vm));
  // The last daemon died in a suspend, a restore or a boot. Nothing has run since it began that.
  if (folder.has(VmFolder::state) || folder.has(VmFolder::kernel)) {
    vm->kill();
    return nullptr;
  }
  vm->paused_ = folder.has(VmFolder::paused);
  if (!vm->paused_) loop.spawn(unless_it_hangs(vm, vm->set_paused(false)));
  vm->watch_health();
  return vm;
}

Task<> Vm::watch(std::shared_ptr<Vm> self) {
  while (!co_await self->process_.readable(after(1min))) {
    if (size_of_console(self->folder_) > 4 * mib)
      std::ignore = ::truncate(self->folder_.file(VmFolder::console).c_str(), 0);
  }
  siginfo_t ending{};
  ::waitid(P_PIDFD, self->process_.get(), &ending, WEXITED | WNOHANG);
  self->ended_ = true;
  self->changed_.notify_all();
}

Task<std::string> Vm::find_trouble() {
  const std::uint64_t pauses = pauses_;
  try {
    // QEMU stops a machine whose write finds no room, and tries the write again when it is told to go on.
    Monitor qemu = co_await Monitor::open(loop_, folder_.file(VmFolder::monitor), 2s);
    if (co_await qemu.execute("query-status") == "io-error" && pauses == pauses_) {
      co_await qemu.execute("cont");
      co_return "it stands still until the host's disk has room";
    }
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): what counts is whether the guest answers.
  }
  try {
    const auto agent = co_await link_.open();
    co_await ask_agent(*agent, {.target = "/vm/alive"}, 10s);
    co_return "";
  } catch (const Error&) {
    co_return ended_ || pauses != pauses_ ? trouble_ : "its guest hangs";
  }
}

Task<> Vm::check_health(std::shared_ptr<Vm> self) {
  while (!co_await self->wait_for_end(after(self->trouble_.empty() ? 5s : 1s))) {
    if (self->folder_.has(VmFolder::paused)) continue;
    const std::string trouble = co_await self->find_trouble();
    if (std::exchange(self->trouble_, trouble).empty() == trouble.empty()) continue;
    // Whoever waits for the guest then dials again, and learns why.
    if (!trouble.empty()) self->link_.close();
    self->on_trouble();
    if (trouble.empty()) co_await unless_it_hangs(nullptr, self->tell_time());
  }
}

Task<> Vm::connect(NetworkSpec network) {
  const Fd card = std::move(network_);
  if (network.any())
    co_await loop_.offload([&] { NetworkStart(network, folder_.path, process_.get(), card.get()).finish(); });
}

Task<> Vm::mount(std::vector<Mount> mounts, std::string user) {
  if (mounts.empty()) co_return;
  auto helpers = co_await loop_.offload([&] { return start_mount_helpers(mounts, share::Carrier::stream); });
  Monitor qemu = co_await monitor();
  for (size_t index = 0; index < mounts.size(); ++index) {
    const size_t port = share::first_port + index;
    co_await qemu.add_serial_port(port, std::move(helpers[index]));
    const auto agent = co_await link_.open();
    co_await ask_agent(
        *agent,
        {.method = "POST", .target = fmt::format("/vm/mounts/{}", port), .body = user + "\n" + mounts[index].guest},
        1min);
  }
}

Task<> Vm::rehearse() {
  co_await ask_agent(link_, {.method = "POST", .target = "/exec?cmd=sh&args=-c&args=ls+-d+/+|+cat"});
}

Task<bool> Vm::wait_for_end(Time deadline) {
  while (!ended_ && co_await changed_.wait(deadline)) continue;
  co_return ended_;
}

std::string Vm::last_words() const {
  const std::uint64_t size = size_of_console(folder_);
  const std::string console =
      read_file_tail(folder_.file(VmFolder::console), std::min(size - std::min(size, console_start_), 16 * kib));
  std::string_view words;
  for (const std::string_view line : split(console, '\n')) {
    const size_t at = std::min(
        {line.find("Kernel panic"), line.find("berth-agent: "), line.find(qemu_program), line.find("cannot ")});
    if (words.empty() && at != std::string_view::npos && line.find("level=") == std::string_view::npos)
      words = line.substr(at);
  }
  return printable(trim(words.substr(0, 300)));
}

Task<> Vm::await_agent(Time deadline) {
  try {
    co_return co_await link_.establish(deadline);
  } catch (const Error& error) {
    if (error.fault() != Fault::unavailable) throw;
  }
  if (Clock::now() >= deadline) fail(Fault::timed_out, "the VM did not start in time");
  fail(Fault::failed, "the VM did not start: {}", last_words());
}

Task<> Vm::execute(std::string command) { co_await (co_await monitor()).execute(std::move(command)); }

Task<> Vm::load_memory(bool throwaway) {
  Monitor qemu = co_await monitor();
  co_await qemu.finish_migration();
  for (const std::string_view name : {VmFolder::state, VmFolder::ram}) folder_.drop(name);
  if (!throwaway) co_await loop_.offload([this] { flush_file(folder_.path); });
  co_await qemu.execute("cont");
}

Task<> Vm::save_memory_to(VmFolder target) {
  Monitor qemu = co_await monitor();
  // QEMU saves a machine again only once it has run.
  if (co_await qemu.execute("query-status") == "postmigrate") {
    for (const char* command : {"cont", "stop"}) co_await qemu.execute(command);
  }
  Pipe stream = make_pipe();
  enlarge_pipe(stream.write.get());
  co_await qemu.begin_migration(std::move(stream.write));
  co_await loop_.offload([&] {
    const auto create = [&](std::string_view name) {
      return open_file(target.file(name), O_WRONLY | O_CREAT | O_EXCL);
    };
    split_migration(std::exchange(stream.read, {}).get(), shape_.memory_mb * mib, create(VmFolder::ram).get(),
                    create("state.new").get());
  });
  co_await qemu.finish_migration();
  std::filesystem::rename(target.file("state.new"), target.file(VmFolder::state));
}

void Vm::ask_to_stop() {
  const auto ask = [](Vm& vm) -> Task<> { co_await ask_agent(vm.link_, {.method = "POST", .target = "/vm/stop"}); };
  loop_.spawn(unless_it_hangs(shared_from_this(), ask(*this)));
}

Task<> Vm::flush() {
  const auto agent = co_await link_.open();
  co_await ask_agent(*agent, {.method = "POST", .target = "/vm/flush"}, 5min);
}

void Vm::kill() { signal_process(process_.get(), SIGKILL); }

Task<> Vm::tell_time() {
  co_await ask_agent(link_, {.method = "POST", .target = "/vm/clock", .body = to_json(VmSetup{.now_ms = unix_ms()})});
}

// A daemon that died may have left it in the middle of a save.
Task<> Vm::run_on() {
  Monitor qemu = co_await Monitor::open(loop_, folder_.file(VmFolder::monitor), 10s);
  co_await qemu.execute("migrate_cancel");
  for (const Time deadline = after(30s);
       co_await qemu.execute("query-status") == "finish-migrate" && Clock::now() < deadline;)
    co_await sleep_for(5ms);
  co_await qemu.execute("cont");
}

Task<> Vm::set_paused(bool paused) {
  ++pauses_;
  paused ? write_file(folder_.file(VmFolder::paused), "") : folder_.drop(VmFolder::paused);
  co_await (paused ? execute("stop") : run_on());
  if (folder_.has(VmFolder::paused) == paused) paused_ = paused;  // Another call may have come meanwhile.
  if (!paused) co_await unless_it_hangs(nullptr, tell_time());
}

}  // namespace berth
