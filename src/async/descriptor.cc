#include "async/descriptor.h"

#include <boost/asio/bind_cancellation_slot.hpp>
#include <boost/asio/cancellation_signal.hpp>
#include <boost/asio/posix/basic_stream_descriptor.hpp>
#include <boost/asio/redirect_error.hpp>
#include "async/timer.h"

namespace berth {
namespace {

namespace asio = boost::asio;

struct Direction {
  asio::cancellation_signal cancel;
  std::uint64_t operations_ended = 0;
};

// One read, write or wait, and its deadline.
class Operation {
 public:
  Operation(std::shared_ptr<Direction> direction, const Executor& executor, Time deadline)
      : direction_(std::move(direction)) {
    if (deadline == never) return;
    timer_.emplace(executor, deadline);
    timer_->async_wait([owner = direction_, number = direction_->operations_ended](boost::system::error_code) {
      if (owner->operations_ended == number) owner->cancel.emit(asio::cancellation_type::all);
    });
  }
  Operation(const Operation&) = delete;
  ~Operation() {
    ++direction_->operations_ended;
    direction_->cancel.slot().clear();
  }

  auto token() {
    return asio::bind_cancellation_slot(direction_->cancel.slot(), asio::redirect_error(use_task, error_));
  }
  [[nodiscard]] bool succeeded() const { return !error_; }
  [[nodiscard]] bool timed_out() const {
    return error_ == asio::error::operation_aborted && timer_ && Clock::now() >= timer_->expiry();
  }

 private:
  std::shared_ptr<Direction> direction_;
  std::optional<Timer> timer_;
  boost::system::error_code error_;
};

}  // namespace

struct Descriptor::State {
  explicit State(Loop& loop) : fd(loop.executor()) {}

  static Operation begin(const std::shared_ptr<State>& state, Direction& direction, Time deadline) {
    return {std::shared_ptr<Direction>(state, &direction), state->fd.get_executor(), deadline};
  }

  asio::posix::basic_stream_descriptor<Executor> fd;
  Direction reading;
  Direction writing;
};

Descriptor::Descriptor(Loop& loop, Fd fd) : state_(std::make_shared<State>(loop)) {
  state_->fd.assign(fd.get());
  static_cast<void>(fd.release());
  state_->fd.native_non_blocking(true);
}

int Descriptor::get() const { return state_->fd.native_handle(); }

Task<std::optional<size_t>> Descriptor::read_some(std::span<char> buffer, Time deadline) {
  Operation read = State::begin(state_, state_->reading, deadline);
  const size_t size = co_await state_->fd.async_read_some(asio::buffer(buffer.data(), buffer.size()), read.token());
  if (read.timed_out()) co_return std::nullopt;
  co_return size;
}

Task<bool> Descriptor::readable(Time deadline) {
  while (co_await maybe_readable(deadline)) {
    if (wait_until_readable(get(), Clock::now())) co_return true;
  }
  co_return false;
}

Task<bool> Descriptor::maybe_readable(Time deadline) {
  Operation wait = State::begin(state_, state_->reading, deadline);
  co_await state_->fd.async_wait(asio::posix::descriptor_base::wait_read, wait.token());
  co_return wait.succeeded();
}

Task<bool> Descriptor::maybe_writable(Time deadline) {
  Operation wait = State::begin(state_, state_->writing, deadline);
  co_await state_->fd.async_wait(asio::posix::descriptor_base::wait_write, wait.token());
  co_return wait.succeeded();
}

void Descriptor::interrupt_read() { state_->reading.cancel.emit(asio::cancellation_type::all); }

void Descriptor::close() {
  boost::system::error_code ignored;
  if (state_) ignored = state_->fd.close(ignored);
}

}  // namespace berth
