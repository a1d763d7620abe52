#pragma once

#include <string>
#include <vector>

#include "files/ignore.h"

namespace berth::files {

struct IgnoreOptions {
  bool gitignore = true;
  bool berthignore = true;
  std::vector<std::string> excludes;
};

// Adds the options' own rules, and those of a repository that the root lies in. The root need not exist.
void add_rules_from_outside(const std::string& root, const IgnoreOptions& options, IgnoreRules& rules);

// Ignores the folder with the repository's hooks, if core.hooksPath puts that in the tree.
void add_rule_for_hooks(const std::string& root, IgnoreRules& rules);

// A pattern that matches this name alone.
std::string literal_pattern(std::string_view name);

// Adds the rules that one folder of a tree on this machine brings: its ignore files, and if it is a repository, that
// one's excludes and tracked files.
void add_rules_of(int folder, const std::string& root, const std::string& path, const IgnoreOptions& options,
                  IgnoreRules& rules);

}  // namespace berth::files
