#include "daemon/sandboxes.h"

#include <algorithm>
#include <set>

#include "async/together.h"
#include "base/error.h"
#include "base/text.h"

namespace berth {

Sandboxes::Sandboxes(Loop& loop, Store& store, Secrets& secrets, Images& images, Pools& pools, const Config& config,
                     const Runtimes& runtimes, SandboxHooks hooks)
    : context_{loop,
               store,
               secrets,
               config,
               [this](const Limits& limits) { require_room(limits, 1); },
               [this](const SandboxRecord& record) {
                 by_name_.erase(record.name);
                 ++counts_.removed;
                 if (!record.base.trees.empty()) images_.free_unused_trees();
               },
               std::move(hooks)},
      images_(images),
      pools_(pools),
      runtimes_(runtimes) {}

Task<> Sandboxes::take_up() {
  std::set<std::string> ids;
  for (SandboxRecord& record : context_.store.load()) ids.insert(add(std::move(record))->record().id);
  for (const auto& [name, runtime] : runtimes_) co_await runtime->sweep(ids);
  images_.free_unused_trees();
  for (const auto& sandbox : all()) sandbox->take_up();
}

void Sandboxes::require_room(const Limits& limits, size_t count) const {
  const Caps& caps = context_.config.caps;
  if (caps == Caps{}) return;
  Load others;
  for (const auto& [name, sandbox] : by_name_) {
    if (sandbox->has_machine()) others.add(cpus_of(sandbox->record().limits), sandbox->record().limits.memory_mb.value);
  }
  for (; count > 0; --count) others = require_within(caps, others, cpus_of(limits), limits.memory_mb.value);
}

void Sandboxes::require_place_for(const SandboxRecord& record) const {
  if (!runtimes_.contains(record.runtime)) {
    std::vector<std::string> names;
    for (const auto& [name, other] : runtimes_) names.push_back(name);
    fail(Fault::invalid, "there is no runtime \"{}\"; use {}", printable(record.runtime), join(names, " or "));
  }
  if (by_name_.contains(record.name)) fail(Fault::conflict, "the name {} is taken", record.name);
}

std::shared_ptr<Sandbox> Sandboxes::add(SandboxRecord record) {
  if (record.name.empty()) record.name = next_name();
  require_place_for(record);
  const std::string name = record.name;
  Runtime& runtime = *runtimes_.at(record.runtime);
  return by_name_[name] = std::make_shared<Sandbox>(context_, runtime, std::move(record));
}

std::string Sandboxes::next_name() const {
  constexpr std::string_view prefix = "sbox-";
  std::uint64_t highest = 0;
  for (const auto& [name, sandbox] : by_name_) {
    if (!name.starts_with(prefix)) continue;
    highest = std::max<std::uint64_t>(highest, parse_number<std::uint32_t>(name.substr(prefix.size())).value_or(0));
  }
  while (by_name_.contains(fmt::format("{}{}", prefix, highest + 1))) ++highest;
  return fmt::format("{}{}", prefix, highest + 1);
}

Task<std::shared_ptr<Sandbox>> Sandboxes::create(SandboxRecord record, Creation how) {
  try {
    require_place_for(record);
    require_room(record.limits, 1);
    const std::string obstacle = record.network.any() ? runtimes_.at(record.runtime)->network_obstacle() : "";
    if (!obstacle.empty()) {
      if (!record.network_is_optional) fail(Fault::invalid, "a sandbox can have no network here: {}", obstacle);
      record.network = {};
      co_await how.warn("the sandbox has no network: " + obstacle);
    }
    record.image = (co_await images_.obtain(record.image, how.report)).name;
    const std::string notice(runtimes_.at(record.runtime)->notice());
    if (!notice.empty() && record.persistent) co_await how.report(notice);  // A run's terminal is its command's.
    co_await how.on_starting();
    record.base = images_.get(record.image);  // It may have been replaced meanwhile.
    require_place_for(record);
    if (!how.id_is_known) record.id = pools_.claim(record).value_or(record.id);
    const auto sandbox = add(std::move(record));
    co_await sandbox->create(after(how.patience), Sandbox::Start::now, std::move(how.prepare));
    ++counts_.created;
    co_return sandbox;
  } catch (...) {
    ++counts_.create_errors;
    throw;
  }
}

Task<std::vector<std::shared_ptr<Sandbox>>> Sandboxes::fork(std::shared_ptr<Sandbox> parent,
                                                            std::vector<std::string> names, Sandbox::Start start) {
  if (names.empty() || names.size() > most_children) fail(Fault::invalid, "a fork takes 1 to {} names", most_children);
  std::vector<SandboxRecord> records;
  for (const std::string& name : names) {
    if (!name.empty() && std::ranges::count(names, name) > 1) fail(Fault::invalid, "the name {} is given twice", name);
    if (name.empty() && names.size() > 1) fail(Fault::invalid, "each of several children needs a name");
    records.push_back(record_like(parent->record(), name.empty() ? next_name() : name));
  }
  const auto require_places = [&] {
    std::ranges::for_each(records, std::bind_front(&Sandboxes::require_place_for, this));
  };
  require_places();
  if (start == Sandbox::Start::now) require_room(parent->record().limits, records.size());
  const std::shared_ptr<void> held = images_.hold();
  std::vector<std::string> ids;
  std::ranges::transform(records, std::back_inserter(ids), &SandboxRecord::id);
  std::vector<std::shared_ptr<Sandbox>> children;
  std::exception_ptr failure;
  try {
    const Image base = co_await parent->fork(records);
    if (names.front().empty() && by_name_.contains(records.front().name)) records.front().name = next_name();
    require_places();
    std::vector<Task<>> creations;
    for (SandboxRecord& record : records) {
      record.base = base;
      creations.push_back(children.emplace_back(add(std::move(record)))->create(after(usual_patience), start));
    }
    co_await all_of(std::move(creations));
    counts_.created += children.size();
    co_return children;
  } catch (...) {
    failure = std::current_exception();
  }
  for (const auto& child : children) co_await child->remove(Sandbox::Removal::regardless);
  for (const std::string& id : ids) co_await runtimes_.at(parent->record().runtime)->destroy(id);
  std::rethrow_exception(failure);
}

std::set<std::string> Sandboxes::trees_in_use() const {
  std::set<std::string> trees;
  for (const auto& [name, sandbox] : by_name_)
    trees.insert(sandbox->record().base.trees.begin(), sandbox->record().base.trees.end());
  return trees;
}

std::shared_ptr<Sandbox> Sandboxes::find(const std::string& name_or_id) const {
  if (const auto named = by_name_.find(name_or_id); named != by_name_.end()) return named->second;
  for (const auto& [name, sandbox] : by_name_) {
    if (sandbox->record().id == name_or_id) return sandbox;
  }
  return nullptr;
}

std::shared_ptr<Sandbox> Sandboxes::get(const std::string& name_or_id) const {
  if (auto sandbox = find(name_or_id)) return sandbox;
  fail(Fault::not_found, "sandbox \"{}\" not found", printable(name_or_id.substr(0, 80)));
}

std::vector<std::shared_ptr<Sandbox>> Sandboxes::all() const {
  std::vector<std::shared_ptr<Sandbox>> sandboxes;
  sandboxes.reserve(by_name_.size());
  for (const auto& [name, sandbox] : by_name_) sandboxes.push_back(sandbox);
  std::ranges::sort(sandboxes, {},
                    [](const auto& sandbox) { return std::tie(sandbox->record().created_at, sandbox->record().id); });
  return sandboxes;
}

size_t Sandboxes::count(SandboxStatus status) const {
  return std::ranges::count(by_name_, status, [](const auto& entry) { return entry.second->status(); });
}

Task<> Sandboxes::stop_all() const {
  const auto sandboxes = all();
  std::vector<Task<>> stops;
  stops.reserve(sandboxes.size());
  for (const auto& sandbox : sandboxes) stops.push_back(sandbox->stop());
  co_await all_of(std::move(stops));
}

}  // namespace berth
