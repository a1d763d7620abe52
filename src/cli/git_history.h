#pragma once

#include <set>
#include <string>
#include <vector>

#include "cli/git_ends.h"
#include "files/record.h"
#include "transfer/host_tree.h"

namespace berth {

// The commits that a push would be the first to bring to a clone in a sandbox. What it has had before is recorded on
// this machine, since the sandbox could claim anything.
class OutgoingHistory {
 public:
  OutgoingHistory(HostGit& git, const std::string& top, const std::string& guest_folder, const std::string& baselines);

  // Fails if one of them adds or changes a file that .berthignore names, which git cannot leave out.
  void require_nothing_ignored(const HistoryOptions& options);
  void note_as_sent() { record_.save(tips_); }

 private:
  std::set<std::string> find_changed_paths(const std::vector<std::string>& sent);

  HostGit& git_;
  LocalSide disk_;
  Location top_;
  files::Record record_;
  std::vector<std::string> tips_;
};

}  // namespace berth
