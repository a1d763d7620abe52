#include "async/workers.h"

#include <csignal>
#include <system_error>

namespace berth {

Workers::~Workers() {
  {
    const std::scoped_lock lock(mutex_);
    stopping_ = true;
  }
  wake_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

void Workers::submit(std::function<void()> work, std::function<void()> report) {
  std::unique_lock lock(mutex_);
  jobs_.push_back({std::move(work), std::move(report)});
  if (++unfinished_ > threads_.size() && threads_.size() < most_threads) add_thread();
  if (threads_.empty()) {
    // At the limit on processes, blocking the caller is better than never doing the work.
    const Job job = std::move(jobs_.back());
    jobs_.pop_back();
    --unfinished_;
    lock.unlock();
    job.work();
    job.report();
    return;
  }
  lock.unlock();
  wake_.notify_one();
}

void Workers::add_thread() {
  // Signals are for the loop's thread, so a worker is born with all of them blocked.
  sigset_t all;
  sigset_t previous;
  ::sigfillset(&all);
  ::pthread_sigmask(SIG_SETMASK, &all, &previous);
  try {
    threads_.emplace_back([this] { serve(); });
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): the job waits for a thread that exists.
  }
  ::pthread_sigmask(SIG_SETMASK, &previous, nullptr);
}

void Workers::serve() {
  while (true) {
    std::unique_lock lock(mutex_);
    wake_.wait(lock, [this] { return stopping_ || !jobs_.empty(); });
    if (jobs_.empty()) return;
    const Job job = std::move(jobs_.front());
    jobs_.pop_front();
    lock.unlock();
    job.work();
    lock.lock();
    --unfinished_;
    lock.unlock();
    job.report();
  }
}

}  // namespace berth
