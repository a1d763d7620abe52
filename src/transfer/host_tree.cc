#include "transfer/host_tree.h"

#include "files/path.h"
#include "files/record.h"

namespace berth {

using namespace files;

namespace {

using Rules = RuleHistory::Rules;

constexpr std::string_view topic = "rules";

std::string folder_for(const HistoryOptions& options, std::string_view root) {
  return join_path(options.folder, name_for(root));
}

Record open_history(const HistoryOptions& options, std::string_view root) {
  constexpr size_t most_folders = 1000;
  const std::string folder = folder_for(options, root);
  mark_as_used(folder, most_folders);
  return {folder, root, topic};
}

bool has_history(const HistoryOptions& options, std::string_view root) {
  return Record::exists(folder_for(options, root), root, topic);
}

RuleHistory history_of(const HistoryOptions& options, std::string_view root) {
  return has_history(options, root) ? open_history(options, root).load<RuleHistory>() : RuleHistory();
}

}  // namespace

HostTree::HostTree(LocalSide& disk, const Location& root, const IgnoreOptions& options, bool to_receive)
    : root_(root.path), options_(options), finder_(root.path, options, disk.on_rule_file()) {
  if (to_receive) finder_.add_rule_for_hooks();
  if (root.kind == Kind::absent) return;
  listing = disk.scan(root_, finder_.rules(), std::bind_front(&RuleFinder::add_rules_of, &finder_));
}

// Before its first sync, a folder's rules may have changed as part of one that is above it or in it.
std::vector<Rules> HostTree::inherit(const HistoryOptions& options) const {
  if (options.forget || has_history(options, root_)) return {};
  std::vector<Rules> inherited;
  for (std::string_view above = split_path(root_).first; !above.empty(); above = split_path(above).first) {
    const std::string within = root_.substr(above.size() + 1);
    for (Rules& rules : history_of(options, above).all()) {
      const bool counts_from_above = finder_.is_in_repository() && !IgnoreRules({.files = rules}).covers(within, true);
      Rules& seen = inherited.emplace_back(seen_from_within(std::move(rules), within));
      if (!counts_from_above) std::erase_if(seen, [](const IgnoreFile& file) { return !file.above.empty(); });
    }
  }
  for (const Listed& item : listing) {
    if (item.version.kind != Kind::folder) continue;
    for (Rules& rules : history_of(options, join_path(root_, item.path)).all()) {
      inherited.push_back(seen_from_above(std::move(rules), item.path));
    }
  }
  return inherited;
}

std::vector<std::string> HostTree::keep_back(const HistoryOptions& options, bool dry_run) {
  if (options.folder.empty()) return {};
  const RuleHistory::Present present{rules().files, options_.gitignore, !options_.excludes.empty(), inherit(options),
                                     [&] { return finder_.find_tracked(); }};
  Record record = open_history(options, root_);
  RuleHistory history = options.forget ? RuleHistory() : record.load<RuleHistory>();
  std::vector<std::string> kept_back = history.keep_back(present, listing);
  if (!dry_run) record.save(history);
  return kept_back;
}

std::vector<Rules> HostTree::earlier_berth_rules(const HistoryOptions& options) const {
  if (options.forget) return {};
  const RuleHistory history = history_of(options, root_);
  std::vector<Rules> earlier = history.former_berth;
  for (const std::vector<Rules>& sets : {history.all(), inherit(options)}) {
    std::ranges::transform(sets, std::back_inserter(earlier), berths_own);
  }
  std::erase(earlier, Rules());
  return earlier;
}

}  // namespace berth
