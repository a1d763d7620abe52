#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "daemon/sandbox.h"
#include "runtime/images.h"

namespace berth {

using Runtimes = std::map<std::string, std::unique_ptr<Runtime>>;

// All sandboxes of one home, by name.
class Sandboxes {
 public:
  static constexpr Duration usual_patience = std::chrono::minutes(5);
  static constexpr std::string_view starting = "starting";
  static constexpr size_t most_children = 1000;

  // Since the daemon started.
  struct Counts {
    std::uint64_t created = 0;
    std::uint64_t removed = 0;
    std::uint64_t create_errors = 0;
  };

  Sandboxes(Loop& loop, Store& store, Secrets& secrets, Images& images, const Config& config, const Runtimes& runtimes,
            SandboxHooks hooks);
  Sandboxes(const Sandboxes&) = delete;

  // Once, before anything else: finds what earlier daemons left.
  Task<> take_up();

  // The patience counts from when the image is there, which is reported as `starting`.
  Task<std::shared_ptr<Sandbox>> create(SandboxRecord record, Duration patience, ReportProgress report = {});
  // Makes all of the children, or none. An empty name is made up.
  Task<std::vector<std::shared_ptr<Sandbox>>> fork(std::shared_ptr<Sandbox> parent, std::vector<std::string> names,
                                                   Sandbox::Start start);
  [[nodiscard]] std::set<std::string> trees_in_use() const;

  // Fails if its name is taken, or its runtime is unknown.
  void require_room_for(const SandboxRecord& record) const;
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

  SandboxContext context_;
  Images& images_;
  const Runtimes& runtimes_;
  std::map<std::string, std::shared_ptr<Sandbox>> by_name_;
  Counts counts_;
};

}  // namespace berth
