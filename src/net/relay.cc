#include "net/relay.h"

#include <fcntl.h>
#include <poll.h>

#include "async/notifier.h"
#include "async/together.h"

namespace berth {
namespace {

// Most commands print less than this, and are spared the cost of a pipe.
constexpr size_t bulk_threshold = size_t{256} << 10;

ssize_t move_pages(int from, int to, size_t most) {
  return ::splice(from, nullptr, to, nullptr, most, SPLICE_F_NONBLOCK | SPLICE_F_MOVE);
}

Task<> splice_all(Descriptor& from, Descriptor& to) {
  const Pipe pipe = make_pipe();
  enlarge_pipe(pipe.write.get());
  enlarge_unix_socket(to.get());
  while (co_await from.maybe_readable()) {
    ssize_t held = move_pages(from.get(), pipe.write.get(), bulk_pipe_size);
    if (held == 0 || (held < 0 && errno != EAGAIN)) co_return;
    while (held > 0) {
      const ssize_t moved = move_pages(pipe.read.get(), to.get(), held);
      if (moved > 0) {
        held -= moved;
      } else if (errno != EAGAIN || !co_await to.maybe_writable()) {
        co_return;
      }
    }
  }
}

}  // namespace

Task<> relay(Connection& from, Connection& to) {
  Descriptor* source = from.stream().socket();
  Descriptor* target = to.stream().socket();
  size_t total = 0;
  do {
    const std::string_view bytes = from.take(from.buffered().size());
    total += bytes.size();
    if (!co_await to.write(bytes)) co_return;
    if (total > bulk_threshold && source != nullptr && target != nullptr) {
      co_return co_await splice_all(*source, *target);
    }
  } while (co_await from.fill() == Connection::Filled::more);
}

Task<> splice_together(Connection& one, Connection& other) {
  std::array<bool, 2> has_ended{};
  Notifier changed;
  const auto one_way = [&](Connection& from, Connection& to, bool& ended) -> Task<> {
    co_await relay(from, to);
    to.stream().end_writing();
    ended = true;
    changed.notify_all();
  };
  // A side that is done sending may still be listening, or may vanish at any time, and no read or write waits on it.
  const auto is_over = [](Connection& side, bool ended) {
    pollfd state{.fd = side.stream().carrier()->get()};
    ::poll(&state, 1, 0);
    return (state.revents & POLLERR) != 0 || (ended && (state.revents & POLLHUP) != 0);
  };
  const auto watch = [&]() -> Task<> {
    while (!(has_ended[0] && has_ended[1]) && !is_over(one, has_ended[0]) && !is_over(other, has_ended[1]))
      co_await changed.wait(after(std::chrono::seconds(2)));
    one.close();
    other.close();
  };
  co_await together(together(one_way(one, other, has_ended[0]), one_way(other, one, has_ended[1]), [] {}), watch(),
                    [] {});
}

}  // namespace berth
