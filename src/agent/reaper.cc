#include "agent/reaper.h"

#include <sys/prctl.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>

namespace berth {

Reaper::Watch::Watch(Reaper& reaper, std::function<void(int)> on_exit) : reaper_(reaper), on_exit_(std::move(on_exit)) {
  reaper_.watches_.push_back(this);
}

Reaper::Reaper(Loop& loop) : child_ended_(loop, std::array{SIGCHLD}) { ::prctl(PR_SET_CHILD_SUBREAPER, 1); }

Task<> Reaper::run() {
  while (co_await child_ended_.next()) {
    collect();
    collected_.notify_all();
  }
}

bool Reaper::collect() {
  while (true) {
    int status = 0;
    const pid_t pid = ::waitpid(-1, &status, WNOHANG);
    if (pid <= 0) return pid == 0;
    const auto watch = std::ranges::find_if(watches_, [pid](const Watch* each) { return each->pid_ == pid; });
    if (watch == watches_.end()) continue;
    const Watch* found = *watch;
    watches_.erase(watch);  // The pid may now be given to another process.
    found->on_exit_(status);
  }
}

Task<> Reaper::wait_until_childless(Time deadline) {
  while (collect() && co_await collected_.wait(deadline)) continue;
}

}  // namespace berth
