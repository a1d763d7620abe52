#pragma once

#include "files/ignore_files.h"
#include "files/rule_history.h"
#include "transfer/side.h"

namespace berth {

// How a run deals with the rules that its folder had before.
struct HistoryOptions {
  std::string folder;   // Where all histories are kept. If empty, the present rules alone count.
  bool forget = false;  // The user lets go of what they keep back.
};

// A folder on this machine, listed under its ignore rules.
class HostTree {
 public:
  // `to_receive` also leaves out the repository's hooks.
  HostTree(LocalSide& disk, const Location& root, const files::IgnoreOptions& options, bool to_receive);

  [[nodiscard]] const files::IgnoreSources& rules() const { return finder_.rules().sources(); }

  // As RuleHistory::keep_back, with the history that is stored.
  std::vector<std::string> keep_back(const HistoryOptions& options, bool dry_run);
  // The states that the .berthignore files have had, as far as they are remembered.
  [[nodiscard]] std::vector<files::RuleHistory::Rules> earlier_berth_rules(const HistoryOptions& options) const;

  files::Listing listing;

 private:
  [[nodiscard]] std::vector<files::RuleHistory::Rules> inherit(const HistoryOptions& options) const;

  std::string root_;
  files::IgnoreOptions options_;
  files::RuleFinder finder_;
};

}  // namespace berth
