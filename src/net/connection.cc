#include "net/connection.h"

#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <cstring>

#include "base/error.h"

namespace berth {
namespace {

constexpr size_t first_capacity = size_t{4} << 10;

// A stream that keeps filling the buffer earns a larger one, up to this.
constexpr size_t bulk_capacity = size_t{256} << 10;

}  // namespace

std::string_view Connection::take(size_t size) {
  const std::string_view taken = buffered().substr(0, size);
  begin_ += taken.size();
  return taken;
}

bool Connection::is_quiet() {
  const Descriptor* socket = stream_->carrier();
  return buffered().empty() && !stream_->holds_unread() && socket != nullptr && socket->get() >= 0 &&
         !wait_until_readable(socket->get(), Clock::now());
}

bool Connection::peer_has_left() {
  const Descriptor* socket = stream_->carrier();
  pollfd hangup{.fd = socket != nullptr ? socket->get() : -1, .events = POLLRDHUP};
  return ::poll(&hangup, 1, 0) > 0;
}

void Connection::cut() {
  if (const Descriptor* socket = stream_->carrier()) ::shutdown(socket->get(), SHUT_RDWR);
  interrupt_reading();
}

void Connection::interrupt_reading() {
  interrupted_ = true;
  stream_->interrupt_read();
}

void Connection::reserve(size_t wanted) {
  const std::string_view kept = buffered();
  if (wanted > capacity_) {
    auto larger = std::make_unique_for_overwrite<char[]>(wanted);  // NOLINT(modernize-avoid-c-arrays)
    std::ranges::copy(kept, larger.get());
    buffer_ = std::move(larger);
    capacity_ = wanted;
  } else if (kept.empty() || begin_ + wanted > capacity_) {
    std::memmove(buffer_.get(), kept.data(), kept.size());
  } else {
    return;
  }
  begin_ = 0;
  end_ = kept.size();
}

Task<Connection::Filled> Connection::fill(Time deadline, size_t most) {
  if (interrupted_) co_return Filled::end;
  const bool outgrown = end_ == capacity_ && (capacity_ < bulk_capacity || begin_ == 0);
  reserve(outgrown ? std::max(first_capacity, capacity_ * 2) : buffered().size() + 1);
  const auto size = co_await stream_->read_some({buffer_.get() + end_, std::min(most, capacity_ - end_)}, deadline);
  if (!size) co_return Filled::late;
  end_ += *size;
  co_return *size > 0 ? Filled::more : Filled::end;
}

Task<bool> Connection::fill_to(size_t size, Time deadline) {
  if (buffered().size() < size) reserve(std::max(size, buffer_ ? 0 : first_capacity));
  while (buffered().size() < size) {
    if (co_await fill(deadline) != Filled::more) co_return false;
  }
  co_return true;
}

Task<std::optional<std::string_view>> Connection::read_line(size_t limit, Time deadline) {
  for (size_t searched = 0;;) {
    const size_t newline = buffered().find('\n', searched);
    searched = std::min(newline, buffered().size());
    if (searched > limit) fail(Fault::too_large, "a line is limited to {} bytes", limit);
    if (newline != std::string_view::npos) co_return take(newline + 1).substr(0, newline);
    const Filled filled = co_await fill(deadline);
    if (filled == Filled::late) fail(Fault::stalled, "a whole line did not arrive in time");
    if (filled == Filled::end) co_return std::nullopt;
  }
}

Task<bool> Connection::write(std::string_view bytes, Time deadline) {
  const std::string first = std::exchange(deferred_, {});
  co_return co_await stream_->write(first, bytes, deadline);
}

}  // namespace berth
