#include "async/notifier.h"

#include <boost/asio/post.hpp>
#include <boost/asio/redirect_error.hpp>
#include <boost/asio/this_coro.hpp>
#include "async/timer.h"

namespace berth {

namespace asio = boost::asio;

struct Notifier::Waiter {
  Timer timer;
  Notifier* listed_in;

  ~Waiter() {
    if (listed_in != nullptr) std::erase(listed_in->waiters_, this);
  }
};

Notifier::~Notifier() {
  for (Waiter* waiter : waiters_) waiter->listed_in = nullptr;
}

Task<bool> Notifier::wait(Time deadline) {
  Waiter waiter{{co_await asio::this_coro::executor, deadline}, this};
  waiters_.push_back(&waiter);
  boost::system::error_code cancelled;
  co_await waiter.timer.async_wait(asio::redirect_error(use_task, cancelled));
  co_return cancelled.failed();
}

void Notifier::notify_all() {
  for (Waiter* waiter : waiters_) {
    waiter->listed_in = nullptr;
    waiter->timer.cancel();
  }
  waiters_.clear();
}

Task<> sleep_for(Duration duration) {
  Notifier nobody;
  co_await nobody.wait(after(duration));
}

Task<> yield() { co_await asio::post(co_await asio::this_coro::executor, use_task); }

}  // namespace berth
