#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "daemon/pools.h"
#include "daemon/sandbox.h"
#include "runtime/images.h"

namespace berth {

using Runtimes = std::map<std::string, std::unique_ptr<Runtime>>;

// All sandboxes of one home, by name.
class Sandboxes {
 public:
  static constexpr Duration usual_patience = std::chrono::minutes(5);
  static constexpr size_t most_children = 1000;

  // Since the daemon started.
  struct Counts {
    std::uint64_t created = 0;
    std::uint64_t removed = 0;
    std::uint64_t create_errors = 0;
  };

  Sandboxes(Loop& loop, Store& store, Secrets& secrets, Images& images, Pools& pools, const Config& config,
            const Runtimes& runtimes, SandboxHooks hooks);
  Sandboxes(const Sandboxes&) = delete;

  // Once, before anything else: finds what earlier daemons left.
  Task<> take_up();

  struct Creation {
    Duration patience = usual_patience;        // From when the image is there.
    ReportProgress report = report_to_nobody;  // Until then.
    ReportProgress warn = report_to_nobody;
    std::function<Task<>()> on_starting = []() -> Task<> { co_return; };
    std::function<Task<>(Link&)> prepare;
    bool id_is_known = false;  // Otherwise it may take a spare from a pool, with that one's id.
  };
  Task<std::shared_ptr<Sandbox>> create(SandboxRecord record, Creation how);
  // Makes all of the children, or none. An empty name is made up.
  Task<std::vector<std::shared_ptr<Sandbox>>> fork(std::shared_ptr<Sandbox> parent, std::vector<std::string> names,
                                                   Sandbox::Start start);
  [[nodiscard]] std::set<std::string> trees_in_use() const;

  // Fails if its name is taken, or its runtime is unknown.
  void require_place_for(const SandboxRecord& record) const;
  // Null if there is none.
  [[nodiscard]] std::shared_ptr<Sandbox> find(const std::string& name_or_id) const;
  // Fails with Fault::not_found.
  [[nodiscard]] std::shared_ptr<Sandbox> get(const std::string& name_or_id) const;
  // The oldest first.
  [[nodiscard]] std::vector<std::shared_ptr<Sandbox>> all() const;
  [[nodiscard]] size_t count(SandboxStatus status) const;
  [[nodiscard]] const Counts& counts() const { return counts_; }

  // Side by side, so that it takes as long as the slowest.
  Task<> stop_all() const;

 private:
  std::shared_ptr<Sandbox> add(SandboxRecord record);
  [[nodiscard]] std::string next_name() const;
  // Fails if that many more machines would pass a cap.
  void require_room(const Limits& limits, size_t count) const;

  SandboxContext context_;
  Images& images_;
  Pools& pools_;
  const Runtimes& runtimes_;
  std::map<std::string, std::shared_ptr<Sandbox>> by_name_;
  Counts counts_;
};

}  // namespace berth
