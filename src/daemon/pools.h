#pragma once

#include <deque>
#include <list>

#include "daemon/record.h"
#include "runtime/images.h"

namespace berth {

// VMs that are started before anyone asks, for the images and sizes that the config names. A spare is no sandbox: it
// has no record, and goes with the daemon that made it.
class Pools {
 public:
  Pools(Loop& loop, Images& images, Runtime& runtime, const Config& config);

  // For good.
  Task<> keep_full();
  // An image may have been replaced.
  void reconsider();

  // The id of a spare that fits, if one is ready. Starting a machine of that id takes it over.
  std::optional<std::string> claim(const SandboxRecord& record);
  // What makes a sandbox that the first pool fits. Fails if there is none.
  [[nodiscard]] CreateRequest request_for_first() const;

  // Returns when all are full.
  Task<> fill();
  // They stay empty until the next `fill`. Gives how many spares there were.
  Task<size_t> drain();
  [[nodiscard]] PoolStatus status() const;

 private:
  struct Spare {
    std::string id;
    std::vector<std::string> trees;
    std::shared_ptr<Machine> machine;
    bool ended = false;
  };
  struct Pool {
    const PoolSettings& settings;
    SandboxRecord like;
    std::list<std::shared_ptr<Spare>> spares;
    std::optional<std::string> error;
  };

  Task<> top_up_all();
  Task<> top_up(Pool& pool);
  Task<> add_spare(Pool& pool);
  Task<> watch(std::shared_ptr<Spare> spare);

  Loop& loop_;
  Images& images_;
  Runtime& runtime_;
  const Config& config_;
  std::vector<Pool> pools_;
  Turns changes_;
  Notifier wanted_;
  bool is_wanted_ = true;
  bool drained_ = false;
};

}  // namespace berth
