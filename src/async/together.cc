#include "async/together.h"

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/this_coro.hpp>

#include "async/notifier.h"
#include "base/log.h"

namespace berth {

Task<> together(Task<> first, Task<> second, std::function<void()> end_other) {
  int running = 2;
  std::exception_ptr failure;
  Notifier all_ended;
  const auto on_end = [&](const std::exception_ptr& error) {
    if (!failure) failure = error;
    if (--running == 1) end_other();
    all_ended.notify_all();
  };

  boost::asio::co_spawn(co_await boost::asio::this_coro::executor, std::move(second), on_end);
  std::exception_ptr error;
  try {
    co_await std::move(first);
  } catch (...) {
    error = std::current_exception();
  }
  on_end(error);
  while (running > 0) co_await all_ended.wait();
  if (failure) std::rethrow_exception(failure);
}

Task<> all_of(std::vector<Task<>> tasks) {
  size_t running = tasks.size();
  std::exception_ptr failure;
  Notifier one_ended;
  for (Task<>& task : tasks) {
    boost::asio::co_spawn(co_await boost::asio::this_coro::executor, std::move(task), [&](const auto& error) {
      if (!failure) failure = error;
      --running;
      one_ended.notify_all();
    });
  }
  while (running > 0) co_await one_ended.wait();
  if (failure) std::rethrow_exception(failure);
}

Task<> or_undo(Task<> attempt, Task<> undo) {
  std::exception_ptr failure;
  try {
    co_return co_await std::move(attempt);
  } catch (...) {
    failure = std::current_exception();
  }
  try {
    co_await std::move(undo);
  } catch (const std::exception& error) {
    log::error("cannot undo what failed", {{"error", error.what()}});
  }
  std::rethrow_exception(failure);
}

}  // namespace berth
