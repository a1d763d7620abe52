#include "daemon/sandbox.h"

#include <algorithm>

#include "async/together.h"
#include "attach/agent_client.h"
#include "base/error.h"
#include "base/log.h"
#include "base/text.h"
#include "protocol/json.h"
#include "session/key.h"

namespace berth {
SandboxStatus Sandbox::status() const {
  if (error_ || hangs()) return SandboxStatus::error;
  if (record_.phase == Phase::creating) return SandboxStatus::creating;
  if (record_.phase == Phase::removing) return SandboxStatus::removing;
  if (!machine_)
    return restoring_ || runtime_.is_suspended(record_.id) ? SandboxStatus::suspended : SandboxStatus::stopped;
  // Commands wait out the moment that a fork pauses it for.
  return machine_->paused() && record_.paused ? SandboxStatus::paused : SandboxStatus::running;
}

Instance Sandbox::instance() const {
  Instance instance = describe(record_, status());
  if (machine_ && machine_->lost_memory)
    instance.error = "its saved memory could not be loaded, so it has booted, with its files but none of its processes";
  if (hangs()) instance.error = machine_->trouble();
  if (error_) instance.error = error_;
  if (machine_) instance.pid = machine_->pid();
  if (instance.forwards) {
    for (Forward& forward : *instance.forwards) forward.error = forwards_.error_of(forward.host_port);
  }
  return instance;
}

void Sandbox::fail_as_not_running() const {
  const std::string& name = record_.name;
  if (removed_ || record_.phase == Phase::removing) fail(Fault::not_found, "sandbox {} was removed", name);
  if (hangs()) fail(Fault::unavailable, "sandbox {} does not answer: {}", name, machine_->trouble());
  if (status() == SandboxStatus::creating) fail(Fault::unavailable, "sandbox {} is still being created", name);
  if (status() == SandboxStatus::paused) fail(Fault::unavailable, "sandbox {0} is paused; run: berth resume {0}", name);
  if (status() == SandboxStatus::suspended)
    fail(Fault::unavailable, "sandbox {0} is suspended; run: berth restore {0}", name);
  if (!record_.failure.empty())
    fail(Fault::conflict, "sandbox {0} has crashed ({1}); run: berth start {0}", name, record_.failure);
  fail(Fault::conflict, "sandbox {0} is stopped; run: berth start {0}", name);
}

std::shared_ptr<Machine> Sandbox::running_machine() const {
  if (status() != SandboxStatus::running) fail_as_not_running();
  return machine_;
}

Task<std::vector<SessionView>> Sandbox::sessions(std::string host) const {
  const auto machine = running_machine();
  const std::string reply = to_valid_utf8(co_await ask_agent(machine->link(), {.target = "/sessions"}));
  std::vector<SessionView> sessions;
  for (const Instance sandbox = instance(); const SessionInfo& session : from_json<std::vector<SessionInfo>>(reply)) {
    if (is_session_key(session.key)) sessions.push_back(view_of(session, sandbox, host));
  }
  co_return sessions;
}

Task<bool> Sandbox::busy() const {
  if (status() == SandboxStatus::stopped || error_) co_return false;
  if (status() != SandboxStatus::running && !hangs()) co_return record_.busy_when_paused;
  try {
    co_return std::ranges::any_of(co_await sessions({}), [](const SessionView& session) {
      return !session.outcome && (session.has_screen || session.detached);
    });
  } catch (const Error&) {
    co_return true;  // Work that cannot be seen may be there all the same.
  }
}

Task<Turns::Turn> Sandbox::begin_change() {
  auto turn = co_await turns_.take();
  if (record_.phase == Phase::removing) fail_as_not_running();
  co_return turn;
}

void Sandbox::announce(std::string_view what) {
  log::info(fmt::format("sandbox {}", what), {{"name", record_.name}});
  context_.hooks.on_change(shared_from_this(), what);
}

Task<> Sandbox::save() {
  return context_.loop.offload([this] { context_.store.save(record_); });
}

// A full disk must not keep anyone from stopping a sandbox, or from making room.
Task<> Sandbox::save_if_possible() {
  try {
    co_await save();
  } catch (const Error& error) {
    log::error("cannot store a sandbox's record", {{"name", record_.name}, {"error", error.what()}});
  }
}

Task<> Sandbox::create(Time deadline, Start start, std::function<Task<>(Link&)> prepare) {
  const auto turn = co_await turns_.take();
  log::info("creating sandbox", {{"name", record_.name}, {"id", record_.id}});
  const bool restores = start == Start::now && runtime_.is_suspended(record_.id);
  const auto make = [&]() -> Task<> {
    if (start == Start::now) co_await boot(deadline);
    if (prepare) co_await prepare(machine_->link());
    record_.phase = Phase::made;
    co_await save();
  };
  co_await or_undo(make(), destroy());
  if (record_.owner) context_.loop.spawn(watch_owner(shared_from_this()));
  announce("created");
  if (restores) announce("restored");
}

void Sandbox::take_up() {
  machine_ = runtime_.find(record_.id);
  const auto go_on = [](std::shared_ptr<Sandbox> self) -> Task<> {
    const auto turn = co_await self->turns_.take();
    if (self->removed_) co_return;
    if (self->record_.phase != Phase::made) co_return co_await self->destroy();
    if (!self->machine_) co_return co_await self->clear_up();
    self->adopt(self->machine_);
    for (const Forward& forward : self->record_.forwards) {
      try {
        self->listen_for(forward);
      } catch (const Error& error) {
        self->forwards_.note_error(forward.host_port, error.what());
      }
    }
    if (self->record_.owner) self->context_.loop.spawn(watch_owner(self));
    if (!self->machine_->paused() || self->record_.paused) co_return;
    co_await self->machine_->set_paused(false);
    self->announce("resumed");
  };
  context_.loop.spawn(go_on(shared_from_this()));
}

Task<> Sandbox::start(Time deadline) {
  const auto turn = co_await begin_change();
  if (status() == SandboxStatus::paused)
    fail(Fault::conflict, "sandbox {0} is paused; run: berth resume {0}", record_.name);
  if (hangs()) fail(Fault::conflict, "sandbox {0} does not answer; run: berth stop {0}", record_.name);
  if (machine_) fail(Fault::conflict, "sandbox {} is running already", record_.name);
  const bool restores = restoring_ = status() == SandboxStatus::suspended;
  const std::shared_ptr<void> until_it_runs(nullptr, [this](void*) { restoring_ = false; });
  co_await or_undo(boot(deadline), runtime_.tidy(record_.id));
  announce(restores && !machine_->lost_memory ? "restored" : "started");
}

Task<> Sandbox::boot(Time deadline) {
  context_.require_room(record_.limits);
  booting_ = true;
  const std::shared_ptr<void> until_it_runs(nullptr, [this](void*) {
    booting_ = false;
    if (!machine_) forwards_.close_all();
  });
  for (Forward& forward : record_.forwards) forward.host_port = listen_for(forward);
  record_.started_at = unix_ms();
  record_.failure.clear();
  record_.paused = false;
  co_await save();
  MachineSpec spec = spec_of(record_, context_.config);
  // The record has only their names, so each start gets the values of its time.
  std::vector<std::pair<Secret, std::string>> secret_files;
  for (const SecretUse& use : record_.secrets) {
    Secret secret = co_await context_.loop.offload([&] { return context_.secrets.get(use.name); });
    if (!use.env.empty()) spec.setup.env[use.env] = secret_as_variable(use.name, secret.value());
    if (use.env.empty() || !use.path.empty()) secret_files.emplace_back(std::move(secret), use.path);
  }
  const auto machine = co_await runtime_.start(spec, deadline);
  try {
    for (const auto& [secret, path] : secret_files) co_await inject(machine->link(), secret, path);
  } catch (const Error& error) {
    // One that is restored has the values that it had, and its memory is now nowhere else.
    if (!restoring_) throw;
    log::error("cannot renew a secret", {{"name", record_.name}, {"error", error.what()}});
  }
  adopt(machine);
}

std::uint16_t Sandbox::listen_for(Forward forward) {
  return forwards_.listen(std::move(forward), [weak = weak_from_this()] {
    const auto self = weak.lock();
    return self && self->status() == SandboxStatus::running ? self->machine_ : nullptr;
  });
}

Task<Forward> Sandbox::add_forward(Forward forward) {
  const auto turn = co_await begin_change();
  std::vector<Forward> all = record_.forwards;
  all.push_back(forward);
  validate(all);
  forward.host_port = listen_for(forward);
  if (!machine_) forwards_.close_all();
  record_.forwards.push_back(forward);
  const auto take_back = [&]() -> Task<> {
    forwards_.close(forward.host_port);
    co_return record_.forwards.pop_back();
  };
  co_await or_undo(save(), take_back());
  co_return forward;
}

Task<> Sandbox::remove_forward(std::uint16_t host_port) {
  const auto turn = co_await begin_change();
  if (std::erase_if(record_.forwards, [&](const Forward& forward) { return forward.host_port == host_port; }) == 0)
    fail(Fault::not_found, "sandbox {} has no forward from port {}", record_.name, host_port);
  forwards_.close(host_port);
  co_await save();
}

void Sandbox::adopt(std::shared_ptr<Machine> machine) {
  machine_ = std::move(machine);
  machine_->on_trouble = [weak = weak_from_this()] {
    if (const auto self = weak.lock()) self->announce(self->hangs() ? "hung" : "recovered");
  };
  context_.loop.spawn(watch_machine(shared_from_this(), machine_));
}

Task<> Sandbox::stop() {
  const auto turn = co_await turns_.take();
  if (!machine_) co_return;
  co_await end_machine();
  co_await clear_up();
}

Task<> Sandbox::flush_if_possible() {
  try {
    if (record_.persistent) co_await machine_->flush();
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): one that hangs must still be stopped or paused.
  }
}

Task<> Sandbox::end_machine() {
  if (hangs()) co_return machine_->kill();
  try {
    if (machine_->paused()) co_await machine_->set_paused(false);
  } catch (const Error&) {
    co_return machine_->kill();
  }
  co_await context_.hooks.before_stop(shared_from_this());
  co_await flush_if_possible();
  machine_->ask_to_stop();
  if (co_await machine_->wait_for_end(after(stop_patience))) co_return;
  machine_->kill();
}

Task<> Sandbox::clear_up() {
  if (!record_.persistent) co_return co_await destroy();
  forwards_.close_all();
  const bool ran = std::exchange(machine_, nullptr) != nullptr;
  const bool is_news = record_.stopped_at < record_.started_at;
  if (is_news) record_.stopped_at = std::max(unix_ms(), record_.started_at);
  co_await runtime_.tidy(record_.id);
  if (ran) announce("stopped");
  if (is_news) co_await save_if_possible();
}

Task<> Sandbox::set_paused(bool paused) {
  const auto turn = co_await begin_change();
  if (!machine_ || hangs()) fail_as_not_running();
  if (machine_->paused() == paused) fail(Fault::conflict, "sandbox {} is {} already", record_.name, name_of(status()));
  if (paused) {
    co_await flush_if_possible();  // It may be suspended next.
    record_.busy_when_paused = co_await busy();
  }
  if (!paused) co_await machine_->set_paused(false);
  record_.paused = paused;
  co_await (paused ? save() : save_if_possible());
  if (paused) co_await machine_->set_paused(true);
  announce(paused ? "paused" : "resumed");
}

Task<> Sandbox::keep() {
  const auto turn = co_await begin_change();
  if (!record_.sole_session.empty())
    fail(Fault::conflict, "sandbox {} ends with its one session, and cannot be kept", record_.name);
  record_.persistent = true;
  record_.owner.reset();
  if (owner_) owner_->close();
  co_await save();
}

Task<> Sandbox::remove(Removal removal) {
  // A change that waits for the guest ends with it.
  while (removal == Removal::regardless && !co_await turns_.wait_until_free(after(stop_patience)))
    runtime_.kill(record_.id);
  const auto turn = co_await turns_.take();
  if (removed_) co_return;
  if (removal == Removal::if_idle && co_await busy()) {
    fail(Fault::conflict, "sandbox {} still has a terminal or a detached command; end it, or use --force",
         record_.name);
  }
  try {
    if (machine_ && machine_->paused()) co_await machine_->set_paused(false);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): one that cannot run on must still be removed.
  }
  if (machine_) co_await context_.hooks.before_removal(shared_from_this());
  co_await destroy();
}

Task<> Sandbox::destroy() {
  forwards_.close_all();
  try {
    // Any other is removed by the next daemon as soon as its machine has ended, and needs no mark.
    if (std::exchange(record_.phase, Phase::removing) == Phase::made && record_.persistent) {
      co_await save_if_possible();
    }
    if (machine_) {
      machine_->kill();
      co_await machine_->wait_for_end(after(stop_patience));
      machine_ = nullptr;
    }
    co_await runtime_.destroy(record_.id);
    co_await context_.loop.offload([this] { context_.store.erase(record_); });
  } catch (const std::exception& error) {
    error_ = fmt::format("cannot remove {}: {}", record_.name, error.what());
    throw Error(Fault::failed, *error_);
  }
  removed_ = true;
  if (owner_) owner_->close();
  context_.on_removed(record_);
  announce("removed");
}

Task<> Sandbox::watch_machine(std::shared_ptr<Sandbox> self, std::shared_ptr<Machine> machine) {
  const SandboxRecord& record = self->record_;
  const Time expiry = record.ttl_ms > 0 ? after(Duration(record.started_at + record.ttl_ms - unix_ms())) : never;
  const bool ended = co_await machine->wait_for_end(expiry);
  const auto turn = co_await self->turns_.take();
  if (self->machine_ != machine) co_return;
  if (!ended) {
    log::info("sandbox expired", {{"name", record.name}});
    co_await self->end_machine();
  }
  if (ended) self->record_.failure = machine->last_words();
  co_await self->clear_up();
}

Task<> Sandbox::watch_owner(std::shared_ptr<Sandbox> self) {
  if (self->removed_ || !self->record_.owner) co_return;
  if (Fd pidfd = open_process(*self->record_.owner)) {
    co_await self->owner_.emplace(self->context_.loop, std::move(pidfd)).readable();
  }
  if (self->record_.owner) co_await self->remove(Removal::regardless);
}

}  // namespace berth
