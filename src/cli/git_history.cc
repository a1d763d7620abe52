#include "cli/git_history.h"

#include "base/text.h"
#include "cli/transfer_output.h"

namespace berth {
namespace {

// They must fit on a command line. The history of those beyond is looked at again.
constexpr size_t most_tips = 5000;

using Rules = files::RuleHistory::Rules;

std::vector<std::string> named_by(const Rules& files, const std::set<std::string>& paths) {
  files::IgnoreRules rules({.files = files});
  std::vector<std::string> named;
  std::ranges::copy_if(paths, std::back_inserter(named),
                       [&](const std::string& path) { return rules.covers(path, false); });
  return named;
}

}  // namespace

OutgoingHistory::OutgoingHistory(HostGit& git, const std::string& top, const std::string& guest_folder,
                                 const std::string& baselines)
    : git_(git), top_(disk_.locate(top)), record_(baselines, top_.path, "history of " + guest_folder) {
  const std::string ids = git_.run({"rev-parse", "--revs-only", "HEAD", "--branches", "--tags"});
  for (const std::string_view id : split(ids, '\n')) {
    if (tips_.size() < most_tips) tips_.emplace_back(id);
  }
}

std::set<std::string> OutgoingHistory::find_changed_paths(const std::vector<std::string>& sent) {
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
  return {changes.begin(), changes.end()};
}

void OutgoingHistory::require_nothing_ignored(const HistoryOptions& options) {
  const auto sent = record_.load<std::vector<std::string>>();
  if (sent == tips_ && tips_.size() < most_tips) return;
  HostTree tree(disk_, top_, {}, false);
  const Rules present = files::berths_own(tree.rules().files);
  const std::vector<Rules> earlier = tree.earlier_berth_rules(options);
  if (present.empty() && earlier.empty()) return;

  const std::set<std::string> paths = find_changed_paths(sent);
  if (const auto named = named_by(present, paths); !named.empty()) {
    tree.keep_back(options, false);  // Or a checkout of a branch without these rules would lift the refusal.
    fail(Fault::failed,
         "the history holds {}, which .berthignore names, so nothing was pushed; send it all the same with "
         "--ignored-history, or the other files alone with berth sync push",
         name_some(named));
  }
  for (const Rules& rules : earlier) {
    const auto named = named_by(rules, paths);
    if (named.empty()) continue;
    fail(Fault::failed,
         "the history holds {}, which .berthignore named until it changed, so nothing was pushed; if that is meant, "
         "run once with --unignored",
         name_some(named));
  }
}

}  // namespace berth
