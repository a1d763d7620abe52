#include "cli/git_history.h"

#include <set>

#include "base/text.h"
#include "cli/transfer_output.h"

namespace berth {
namespace {

// They must fit on a command line. The history of those beyond is looked at again.
constexpr size_t most_tips = 5000;

}  // namespace

OutgoingHistory::OutgoingHistory(HostGit& git, const std::string& top, const std::string& guest_folder,
                                 const std::string& baselines)
    : git_(git), top_(disk_.locate(top)), record_(baselines, top_.path, "history of " + guest_folder) {
  const std::string ids = git_.run({"rev-parse", "--revs-only", "HEAD", "--branches", "--tags"});
  for (const std::string_view id : split(ids, '\n')) {
    if (tips_.size() < most_tips) tips_.emplace_back(id);
  }
}

void OutgoingHistory::require_nothing_ignored(const HistoryOptions& options) {
  const auto sent = record_.load<std::vector<std::string>>();
  if (sent == tips_ && tips_.size() < most_tips) return;
  const auto all_rules = HostTree(disk_, top_, {}, false).berth_rules(options);
  if (all_rules.empty()) return;

  // Each choice that the user's settings could change is spelt out.
  GitEnd::Words log{"--no-replace-objects",
                    "log",
                    "-z",
                    "--format=",
                    "--name-only",
                    "--root",
                    "-c",
                    "--no-renames",
                    "--diff-filter=d",
                    "--no-show-signature",
                    "--ignore-missing",
                    "HEAD",
                    "--branches",
                    "--tags",
                    "--not"};
  log.insert(log.end(), sent.begin(), sent.end());
  log.emplace_back("--");
  const files::GitResult listed = git_.attempt(std::move(log));
  if (listed.status != 0) fail(Fault::failed, "git cannot list the history of {}: {}", top_.path, trim(listed.err));
  const auto changes = split(listed.out, '\0');
  const std::set<std::string_view> paths(changes.begin(), changes.end());

  std::set<std::string> ignored;
  for (const files::RuleHistory::Rules& files : all_rules) {
    files::IgnoreRules rules({.files = files});
    for (const std::string_view path : paths) {
      if (rules.covers(path, false)) ignored.emplace(path);
    }
  }
  if (ignored.empty()) return;
  fail(Fault::failed,
       "the history holds {}, which .berthignore keeps back, so nothing was pushed; berth sync push sends the other "
       "files without history, and --ignored-history sends it all",
       name_some({ignored.begin(), ignored.end()}));
}

}  // namespace berth
