#pragma once

#include <memory>

#include "async/notifier.h"
#include "async/task.h"

namespace berth {

// A mutex for tasks.
class Turns {
  struct End {
    void operator()(Turns* turns) const {
      turns->taken_ = false;
      turns->ended_.notify_all();
    }
  };

 public:
  using Turn = std::unique_ptr<Turns, End>;

  Task<Turn> take() {
    while (taken_) co_await ended_.wait();
    taken_ = true;
    co_return Turn(this);
  }

  // False if one is still taken at the deadline.
  Task<bool> wait_until_free(Time deadline) {
    while (taken_ && co_await ended_.wait(deadline)) continue;
    co_return !taken_;
  }

 private:
  bool taken_ = false;
  Notifier ended_;
};

}  // namespace berth
