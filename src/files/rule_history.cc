#include "files/rule_history.h"

#include <algorithm>
#include <optional>

#include "files/path.h"

namespace berth::files {
namespace {

using Rank = IgnoreFile::Rank;

// What the rules ignore of the paths that would be synced.
std::vector<Listed*> ignored_by(const IgnoreSources& sources, Listing& listing) {
  IgnoreRules rules(sources);
  std::vector<Listed*> found;
  std::string_view passed_over;
  for (Listed& item : listing) {
    if (!passed_over.empty() && is_beneath(item.path, passed_over)) continue;
    const Kind kind = item.version.kind;
    if (kind == Kind::ignored || kind == Kind::reserved) {
      passed_over = item.path;
    } else if (rules.ignores(item.path, kind == Kind::folder)) {
      passed_over = item.path;
      found.push_back(&item);
    }
  }
  return found;
}

}  // namespace

RuleHistory::Rules berths_own(RuleHistory::Rules rules) {
  std::erase_if(rules, [](const IgnoreFile& file) { return file.rank != Rank::berth; });
  return rules;
}

std::vector<RuleHistory::Rules> RuleHistory::all() const {
  std::vector<Rules> sets = former;
  sets.push_back(last);
  return sets;
}

std::vector<std::string> RuleHistory::keep_back(const Present& present, Listing& listing) {
  std::optional<std::vector<std::string>> tracked;
  std::vector<std::string> kept_back;
  const auto apply = [&](const Rules& rules) {
    IgnoreSources sources{present.has_gits ? rules : berths_own(rules)};
    if (ignored_by(sources, listing).empty()) return false;
    if (!tracked) tracked = present.find_tracked();
    sources.tracked = *tracked;
    const std::vector<Listed*> found = ignored_by(sources, listing);
    for (Listed* item : found) {
      kept_back.push_back(item->path + (std::exchange(item->version.kind, Kind::ignored) == Kind::folder ? "/" : ""));
    }
    return !found.empty();
  };

  // A flag is for one run, and what the next leaves out is the user's own choice.
  Rules now = present.rules;
  std::erase_if(now, [](const IgnoreFile& file) { return file.rank == Rank::flag; });
  // One that is idle stays while there is room, since its file may be gone only for a moment, as an editor saves it.
  const bool is_full = former.size() >= most_former;
  std::erase_if(former, [&](const Rules& rules) { return rules == now || (!apply(rules) && is_full); });
  for (const Rules& rules : present.inherited) {
    if (apply(rules)) former.push_back(rules);
  }
  // A run that overlooks some files or rules cannot tell that they are of no more use.
  const bool is_partial = !present.has_gits || present.has_excludes;
  if (last != now && !last.empty() && (apply(last) || is_partial)) former.push_back(last);
  if (Rules own = berths_own(last); !own.empty() && own != berths_own(now)) {
    std::erase(former_berth, own);
    if (former_berth.size() == most_former) former_berth.erase(former_berth.begin());
    former_berth.push_back(std::move(own));
  }
  last = std::move(now);
  std::ranges::sort(kept_back, in_tree_order);
  return kept_back;
}

}  // namespace berth::files
