#include "files/crew.h"

#include <algorithm>
#include <thread>
#include <utility>

namespace berth::files {

Crew::Crew() : size_(std::clamp(std::thread::hardware_concurrency(), 1U, 4U)) {}

Crew::~Crew() = default;

void Crew::wait_until_below(size_t jobs) {
  std::unique_lock lock(mutex_);
  job_ended_.wait(lock, [&] { return running_ < jobs; });
  if (failure_) std::rethrow_exception(failure_);
}

void Crew::add(std::function<void()> job) {
  wait_until_below(size_);
  {
    const std::scoped_lock lock(mutex_);
    ++running_;
  }
  // The job is destroyed before it counts as ended, since what it holds may have work to do then.
  auto work = [this, job = std::move(job)]() mutable {
    try {
      std::exchange(job, nullptr)();
    } catch (...) {
      const std::scoped_lock lock(mutex_);
      if (!failure_) failure_ = std::current_exception();
    }
  };
  workers_.submit(std::move(work), [this] {
    const std::scoped_lock lock(mutex_);
    --running_;
    job_ended_.notify_one();
  });
}

}  // namespace berth::files
