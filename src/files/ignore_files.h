#pragma once

#include <functional>
#include <string>
#include <vector>

#include "files/ignore.h"

namespace berth::files {

struct IgnoreOptions {
  bool gitignore = true;
  bool berthignore = true;
  std::vector<std::string> excludes;
};

// Is told each file that the rules depend on, which need not exist.
using OnRuleFile = std::function<void(const std::string& path)>;

// Gathers the rules of a tree on this machine, as a scan goes through it.
class RuleFinder {
 public:
  // Begins with the options' own rules, and those of a repository that the root lies in. The root need not exist.
  RuleFinder(std::string root, IgnoreOptions options, OnRuleFile on_rule_file = {});

  // Ignores the folder with the repository's hooks, if core.hooksPath puts that in the tree.
  void add_rule_for_hooks();
  // What one folder brings: its ignore files, and if it is a repository, that one's excludes and tracked files.
  void add_rules_of(int folder, const std::string& path);

  [[nodiscard]] IgnoreRules& rules() { return rules_; }
  [[nodiscard]] const IgnoreRules& rules() const { return rules_; }
  // Whether ignore files above the root count.
  [[nodiscard]] bool is_in_repository() const { return is_in_repository_; }
  // All that git tracks in the tree. The rules know only what would otherwise be ignored.
  [[nodiscard]] std::vector<std::string> find_tracked() const;

 private:
  void add_outer_repository();
  IgnoreSources ask_repository(const std::string& top);
  [[nodiscard]] std::vector<std::string> in_tree(const std::string& top, const std::vector<std::string>& paths) const;
  void depend_on(const std::string& path) const;

  std::string root_;
  IgnoreOptions options_;
  OnRuleFile on_rule_file_;
  IgnoreRules rules_;
  std::vector<std::string> repositories_;
  bool is_in_repository_ = false;
};

// Also in another letter case, for a file system that ignores it.
bool is_ignore_file(std::string_view path);

// A pattern that matches this name alone.
std::string literal_pattern(std::string_view name);

}  // namespace berth::files
