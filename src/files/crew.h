#pragma once

#include <condition_variable>
#include <exception>
#include <functional>
#include <mutex>

#include "async/workers.h"

namespace berth::files {

// Runs jobs on a few threads, for a caller that may block. Work on small files is bound by the CPU, in the kernel.
class Crew {
 public:
  Crew();
  Crew(const Crew&) = delete;
  ~Crew();

  // Waits while all threads are busy. Both fail if an earlier job has.
  void add(std::function<void()> job);
  void wait_for_all() { wait_until_below(1); }

 private:
  void wait_until_below(size_t jobs);

  size_t size_;
  std::mutex mutex_;
  std::condition_variable job_ended_;
  size_t running_ = 0;
  std::exception_ptr failure_;
  Workers workers_;  // Last, so that they end first.
};

}  // namespace berth::files
