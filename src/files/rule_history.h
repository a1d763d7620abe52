#pragma once

#include <functional>
#include <string>
#include <vector>

#include "files/entry.h"
#include "files/ignore.h"

namespace berth::files {

// The ignore rules that one folder on this machine has had. Rules change in ways that nobody reviews for secrets: by a
// checkout, a merge, or a sandbox's edit. So what earlier ones ignore is kept back until the user lets it go. No I/O.
struct RuleHistory {
  using Rules = std::vector<IgnoreFile>;
  // Beyond this many, those that keep nothing back for now are forgotten.
  static constexpr size_t most_former = 16;

  struct Present {
    Rules rules;
    bool has_gits = true;  // If not, git's earlier rules rest too.
    bool has_excludes = false;
    std::vector<Rules> inherited;                            // From other folders. They count like the last ones.
    std::function<std::vector<std::string>()> find_tracked;  // Slow, and seldom needed.
  };

  // Moves on to the present rules, under which the listing was made. Marks what only earlier ones ignore as ignored,
  // and gives that in tree order, a folder with a slash.
  std::vector<std::string> keep_back(const Present& present, Listing& listing);

  [[nodiscard]] std::vector<Rules> all() const;

  Rules last;
  std::vector<Rules> former;
  // The last few states of the .berthignore files. They may name what is only in git's history, or on another branch.
  std::vector<Rules> former_berth;
};

// The .berthignore files among them.
RuleHistory::Rules berths_own(RuleHistory::Rules rules);

}  // namespace berth::files
