#pragma once

#include <vector>

#include "async/task.h"
#include "base/time.h"

namespace berth {

// A condition variable for tasks: wait in a loop that tests the condition.
class Notifier {
 public:
  Notifier() = default;
  Notifier(const Notifier&) = delete;
  ~Notifier();

  // False if the deadline came first.
  Task<bool> wait(Time deadline = never);
  void notify_all();

 private:
  struct Waiter;
  std::vector<Waiter*> waiters_;
};

Task<> sleep_for(Duration duration);

// Lets everything else that is ready run first.
Task<> yield();

}  // namespace berth
