#include "async/loop.h"

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>

#include "async/workers.h"
#include "base/log.h"

namespace berth {

namespace asio = boost::asio;

struct Loop::Context {
  asio::io_context io{1};
  // A task that waits for a worker has nothing pending in the context.
  asio::executor_work_guard<asio::io_context::executor_type> keep_running{io.get_executor()};
};

Loop::Loop() : context_(std::make_unique<Context>()), workers_(std::make_unique<Workers>()) {}

Loop::~Loop() = default;

Executor Loop::executor() { return context_->io.get_executor(); }

void Loop::run(Task<> task) {
  std::exception_ptr failure;
  asio::co_spawn(executor(), std::move(task), [&](const std::exception_ptr& error) {
    failure = error;
    context_->io.stop();
  });
  context_->io.restart();
  context_->io.run();
  if (failure) std::rethrow_exception(failure);
}

void Loop::spawn(Task<> task) {
  asio::co_spawn(executor(), std::move(task), [](const std::exception_ptr& failure) {
    try {
      if (failure) std::rethrow_exception(failure);
    } catch (const std::exception& error) {
      log::error("background task failed", {{"error", error.what()}});
    }
  });
}

Task<> Loop::call_on_worker(std::function<void()> work) {
  std::exception_ptr failure;
  const auto submit = [&](auto resume) {
    const auto shared = std::make_shared<decltype(resume)>(std::move(resume));
    workers_->submit(
        [&] {
          try {
            work();
          } catch (...) {
            failure = std::current_exception();
          }
        },
        [this, shared] { asio::post(context_->io, std::move(*shared)); });
  };
  co_await asio::async_initiate<const UseTask&, void()>(submit, use_task);
  if (failure) std::rethrow_exception(failure);
}

}  // namespace berth
