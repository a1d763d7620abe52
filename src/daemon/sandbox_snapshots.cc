// The parts of Sandbox that copy or save it.

#include "async/together.h"
#include "base/error.h"
#include "daemon/sandbox.h"

namespace berth {
namespace {

void require_memory_can_be_saved(const SandboxRecord& record, std::string_view verb, std::string_view instead) {
  if (record.runtime != "qemu" || record.mounts.empty()) return;
  fail(Fault::conflict, "cannot {} {}: a VM's memory cannot be saved with the files that its mounts hold open; {}",
       verb, record.name, instead);
}

}  // namespace

Task<> Sandbox::forget_memory() {
  const auto turn = co_await begin_change();
  if (!machine_) runtime_.forget_memory(record_.id);
}

Task<Image> Sandbox::capture_files(ReportProgress report) {
  const auto turn = co_await begin_change();
  if (hangs()) fail_as_not_running();
  co_return co_await runtime_.capture_files(record_.id, machine_.get(), record_.base, std::move(report));
}

Task<Image> Sandbox::fork(std::vector<SandboxRecord> children) {
  const auto turn = co_await begin_change();
  if (hangs()) fail_as_not_running();
  if (machine_) require_memory_can_be_saved(record_, "fork", "stop it first");
  std::vector<std::string> ids;
  std::ranges::transform(children, std::back_inserter(ids), &SandboxRecord::id);
  Image image;
  const auto copy = [&]() -> Task<> {
    image = co_await runtime_.fork(record_.id, machine_.get(), record_.base, ids);
    for (const SandboxRecord& child : children) {
      if (runtime_.is_suspended(child.id)) co_await context_.hooks.on_fork(shared_from_this(), child);
    }
  };
  co_await while_paused(machine_.get(), copy());
  co_return image;
}

Task<> Sandbox::suspend() {
  const auto turn = co_await begin_change();
  if (!machine_ || hangs()) fail_as_not_running();
  require_memory_can_be_saved(record_, "suspend", "pause or stop it");
  if (!record_.persistent)
    fail(Fault::conflict, "sandbox {} is removed when it stops, so it cannot be suspended", record_.name);

  const bool was_paused = machine_->paused();
  if (!was_paused) {
    record_.busy_when_paused = co_await busy();
    co_await machine_->flush();
  }
  record_.suspended_at = unix_ms();
  co_await save();
  co_await machine_->set_paused(true);
  co_await or_undo(runtime_.suspend(record_.id, *machine_), machine_->set_paused(was_paused));
  const auto machine = std::exchange(machine_, nullptr);
  forwards_.close_all();
  machine->kill();
  co_await machine->wait_for_end(after(stop_patience));
  co_await runtime_.tidy(record_.id);
  announce("suspended");
}

}  // namespace berth
