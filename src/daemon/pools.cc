#include "daemon/pools.h"

#include "async/together.h"
#include "base/error.h"
#include "base/ids.h"
#include "base/log.h"

namespace berth {
namespace {

using namespace std::chrono_literals;

// A new QEMU would take a core from the first command of the one that was just claimed.
constexpr Duration refill_delay = 200ms;
constexpr Duration retry_delay = 1min;
constexpr Duration spare_patience = 5min;

auto size_of(const Limits& limits) { return std::tie(limits.cpus.value, limits.memory_mb.value, limits.disk_gb.value); }

}  // namespace

Pools::Pools(Loop& loop, Images& images, Runtime& runtime, const Config& config)
    : loop_(loop), images_(images), runtime_(runtime), config_(config) {
  for (const PoolSettings& settings : config.pools) {
    const Limits limits = pools_.emplace_back(settings, record_for(settings.like, config)).like.limits;
    try {
      require_within(config.caps, {}, limits.cpus.value, limits.memory_mb.value);
    } catch (const Error& error) {
      fail(Fault::invalid, "config.yaml: pools: {}", error.what());
    }
  }
}

void Pools::reconsider() {
  is_wanted_ = true;
  wanted_.notify_all();
}

Task<> Pools::keep_full() {
  for (Time retry_at = never;; co_await sleep_for(refill_delay)) {
    if (!is_wanted_) {
      co_await wanted_.wait(retry_at);
      is_wanted_ = true;
      continue;
    }
    is_wanted_ = false;
    retry_at = never;
    try {
      co_await top_up_all();
    } catch (const std::exception& error) {
      log::error("cannot fill a pool", {{"error", error.what()}});
      retry_at = after(retry_delay);
    }
  }
}

Task<> Pools::top_up_all() {
  std::exception_ptr failure;
  for (Pool& pool : pools_) {
    try {
      co_await top_up(pool);
      pool.error.reset();
    } catch (const std::exception& error) {
      pool.error = error.what();
      failure = std::current_exception();
    }
  }
  if (failure) std::rethrow_exception(failure);
}

Task<> Pools::top_up(Pool& pool) {
  if (!drained_) co_await images_.obtain(pool.like.image, report_to_nobody);
  while (true) {
    const auto turn = co_await changes_.take();
    if (drained_) co_return;
    const auto is_stale = [trees = images_.get(pool.like.image).trees](const auto& spare) {
      return spare->ended || !spare->machine->trouble().empty() || spare->trees != trees;
    };
    if (const auto stale = std::ranges::find_if(pool.spares, is_stale); stale != pool.spares.end()) {
      const std::string id = (*stale)->id;
      pool.spares.erase(stale);
      co_await runtime_.destroy(id);
    } else if (pool.spares.size() < pool.settings.size) {
      co_await add_spare(pool);
    } else {
      co_return;
    }
  }
}

Task<> Pools::add_spare(Pool& pool) {
  const std::shared_ptr<void> held = images_.hold();
  pool.like.base = images_.get(pool.like.image);
  MachineSpec spec = spec_of(pool.like, config_);
  spec.id = make_uuid_v7();
  spec.name = spare_hostname;
  spec.spare = true;
  const auto spare = std::make_shared<Spare>(spec.id, spec.image.trees);
  const auto start = [&]() -> Task<> { spare->machine = co_await runtime_.start(spec, after(spare_patience)); };
  const auto undo = [&]() -> Task<> { co_await runtime_.destroy(spec.id); };
  co_await or_undo(start(), undo());
  spare->machine->on_trouble = [this] { reconsider(); };
  pool.spares.push_back(spare);
  loop_.spawn(watch(spare));
}

Task<> Pools::watch(std::shared_ptr<Spare> spare) {
  spare->ended = co_await spare->machine->wait_for_end(never);
  reconsider();
}

std::optional<std::string> Pools::claim(const SandboxRecord& record) {
  for (Pool& pool : pools_) {
    if (record.runtime != pool.like.runtime || size_of(record.limits) != size_of(pool.like.limits)) continue;
    const auto found = std::ranges::find_if(pool.spares, [&](const auto& spare) {
      return !spare->ended && spare->machine->trouble().empty() && spare->trees == record.base.trees;
    });
    if (found == pool.spares.end()) continue;
    std::string id = (*found)->id;
    pool.spares.erase(found);
    reconsider();
    return id;
  }
  return std::nullopt;
}

CreateRequest Pools::request_for_first() const {
  if (pools_.empty()) fail(Fault::invalid, "there is no pool; add one to config.yaml, and run berth down");
  return pools_.front().settings.like;
}

Task<> Pools::fill() {
  std::ignore = request_for_first();
  drained_ = false;
  return top_up_all();
}

Task<size_t> Pools::drain() {
  drained_ = true;
  const auto turn = co_await changes_.take();
  std::list<std::shared_ptr<Spare>> spares;
  for (Pool& pool : pools_) spares.splice(spares.end(), pool.spares);
  for (const auto& spare : spares) co_await runtime_.destroy(spare->id);
  co_return spares.size();
}

PoolStatus Pools::status() const {
  PoolStatus status{.enabled = !pools_.empty()};
  for (const Pool& pool : pools_) {
    const auto [cpus, memory_mb, disk_gb] = size_of(pool.like.limits);
    const size_t desired = drained_ ? 0 : pool.settings.size;
    status.pools.push_back({pool.like.image, cpus, memory_mb, disk_gb, desired, pool.spares.size(), pool.error});
    status.desired += desired;
    status.ready += pool.spares.size();
  }
  return status;
}

}  // namespace berth
