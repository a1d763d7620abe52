#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <type_traits>

#include "async/task.h"

namespace berth {

class Workers;

// One thread's event loop. Everything made with it is used from that thread alone.
class Loop {
 public:
  Loop();
  ~Loop();

  [[nodiscard]] Executor executor();

  // Runs the loop until the task ends, and gives its result or its exception.
  void run(Task<> task);
  template <class Result>
  Result run(Task<Result> task) {
    std::optional<Result> result;
    run(store(std::move(task), result));
    return std::move(result).value();
  }

  // Runs the task in the background. An exception that escapes it is logged.
  void spawn(Task<> task);

  // Calls a function that may block on a worker thread, and gives its result or its exception.
  template <class Work, class Result = std::invoke_result_t<Work>>
  Task<Result> offload(Work work) {
    if constexpr (std::is_void_v<Result>) {
      co_await call_on_worker(std::ref(work));
    } else {
      std::optional<Result> result;
      co_await call_on_worker([&] { result.emplace(work()); });
      co_return std::move(result).value();
    }
  }

 private:
  template <class Result>
  static Task<> store(Task<Result> task, std::optional<Result>& result) {
    result.emplace(co_await std::move(task));
  }
  Task<> call_on_worker(std::function<void()> work);

  struct Context;
  std::unique_ptr<Context> context_;
  std::unique_ptr<Workers> workers_;  // Last, so that they have ended before the context does.
};

}  // namespace berth
