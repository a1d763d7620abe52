#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace berth {

// Threads for work that blocks. One is added only when all are busy, so an idle program pays for none, and work that
// hangs holds up no other.
class Workers {
 public:
  static constexpr size_t most_threads = 64;

  Workers() = default;
  Workers(const Workers&) = delete;
  ~Workers();

  // Both run on the worker. By the time of `report` it counts as free, so the next job needs no new thread.
  void submit(std::function<void()> work, std::function<void()> report);

 private:
  struct Job {
    std::function<void()> work;
    std::function<void()> report;
  };

  void add_thread();
  void serve();

  std::mutex mutex_;
  std::condition_variable wake_;
  std::deque<Job> jobs_;
  std::vector<std::thread> threads_;
  size_t unfinished_ = 0;
  bool stopping_ = false;
};

}  // namespace berth
