#include "cli/sync_records.h"

#include "base/file.h"
#include "base/home.h"
#include "cli/guest_path.h"
#include "files/record.h"

namespace berth {

// A remote daemon cannot remove them with the sandbox. To lose one is safe, since any difference is then a conflict.
std::string use_baselines(const Endpoint& daemon, const Instance& sandbox) {
  constexpr size_t most_remote_sandboxes = 100;
  std::string folder = baselines_of(sandbox);
  if (daemon.home()) {
    files::keep_for_good(folder);
  } else {
    files::mark_as_used(folder, most_remote_sandboxes);
  }
  return folder;
}

void add_history_flag(Arguments& arguments, HistoryOptions& options) {
  arguments.flag("--unignored", options.forget, "Also sync what was ignored until the rules changed");
}

std::string rule_histories() {
  const Home home = Home::from_environment();
  make_folder(home.path, 0700);
  return home.path + "/sync-rules";
}

}  // namespace berth
