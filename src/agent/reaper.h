#pragma once

#include <sys/types.h>

#include <atomic>
#include <functional>
#include <vector>

#include "async/notifier.h"
#include "async/signals.h"

namespace berth {

// Collects every child that ends, orphans included, and tells whoever watches for it.
class Reaper {
 public:
  class Watch {
   public:
    Watch(Reaper& reaper, std::function<void(int wait_status)> on_exit);
    Watch(const Watch&) = delete;
    ~Watch() { std::erase(reaper_.watches_, this); }

    // For the spawning thread to set.
    std::atomic<pid_t>& pid() { return pid_; }

   private:
    friend class Reaper;
    Reaper& reaper_;
    std::atomic<pid_t> pid_ = 0;
    std::function<void(int)> on_exit_;
  };

  explicit Reaper(Loop& loop);
  Task<> run();

  Task<> wait_until_childless(Time deadline);

 private:
  // False if no child is left.
  bool collect();

  Signals child_ended_;
  std::vector<Watch*> watches_;
  Notifier collected_;
};

}  // namespace berth
