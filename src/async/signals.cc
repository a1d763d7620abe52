#include "async/signals.h"

#include <sys/signalfd.h>

#include "base/error.h"

namespace berth {
namespace {

Fd block_and_queue(std::span<const int> signals, sigset_t& newly_blocked) {
  sigset_t set;
  sigset_t previous;
  ::sigemptyset(&set);
  for (const int signal : signals) ::sigaddset(&set, signal);
  ::pthread_sigmask(SIG_BLOCK, &set, &previous);
  for (const int signal : signals) {
    if (::sigismember(&previous, signal) == 0) ::sigaddset(&newly_blocked, signal);
  }
  return Fd(check(::signalfd(-1, &set, SFD_CLOEXEC), "cannot wait for signals"));
}

}  // namespace

Signals::Signals(Loop& loop, std::span<const int> signals) : queue_(loop, block_and_queue(signals, newly_blocked_)) {}

void Signals::unblock() { ::pthread_sigmask(SIG_UNBLOCK, &newly_blocked_, nullptr); }

Task<std::optional<int>> Signals::next(Time deadline) {
  signalfd_siginfo info{};
  const auto size = co_await queue_.read_some({reinterpret_cast<char*>(&info), sizeof info}, deadline);
  if (size != sizeof info) co_return std::nullopt;
  co_return static_cast<int>(info.ssi_signo);
}

void block_broken_pipe_signal() {
  sigset_t set;
  ::sigemptyset(&set);
  ::sigaddset(&set, SIGPIPE);
  ::pthread_sigmask(SIG_BLOCK, &set, nullptr);
}

}  // namespace berth
