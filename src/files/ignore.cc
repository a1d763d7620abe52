#include "files/ignore.h"

#include <fnmatch.h>

#include <algorithm>

#include "base/text.h"
#include "files/path.h"

namespace berth::files {
namespace {

std::string_view without_trailing_spaces(std::string_view line) {
  size_t end = 0;
  for (size_t at = 0; at < line.size(); ++at) {
    if (line[at] == '\\') {
      end = std::min(++at + 1, line.size());
    } else if (line[at] != ' ') {
      end = at + 1;
    }
  }
  return line.substr(0, end);
}

// The place of the ] that closes the [ at `open`, or npos.
size_t end_of_brackets(std::string_view pattern, size_t open) {
  const size_t first = open + (pattern.find_first_of("!^", open) == open + 1 ? 2 : 1);
  for (size_t at = first; at < pattern.size(); ++at) {
    if (pattern[at] == ']' && at > first) return at;
    const size_t close = pattern.substr(at).starts_with("[:") ? pattern.find(']', at) : std::string_view::npos;
    if (close != std::string_view::npos && close > at + 2 && pattern[close - 1] == ':') {
      at = close;
    } else if (pattern[at] == '\\') {
      ++at;
    }
  }
  return std::string_view::npos;
}

// One for each name of a path. None if it can match nothing, as with an empty name or a bracket that is not closed.
std::vector<std::string_view> parts_of(std::string_view pattern) {
  std::vector<std::string_view> parts;
  size_t start = pattern.starts_with('/') ? 1 : 0;
  for (size_t at = start; at <= pattern.size(); ++at) {
    const std::string_view rest = pattern.substr(at);
    if (rest.empty() || rest.starts_with('/') || rest.starts_with("\\/")) {
      if (at == start) return {};
      parts.push_back(pattern.substr(start, at - start));
      if (rest.starts_with('\\')) ++at;
      start = at + 1;
    } else if (rest.starts_with('[') || rest.starts_with('\\')) {
      at = rest.starts_with('[') ? end_of_brackets(pattern, at) : at + 1;
      if (at >= pattern.size()) return {};
    }
  }
  return parts;
}

}  // namespace

std::vector<IgnoreFile> seen_from_within(std::vector<IgnoreFile> files, std::string_view folder) {
  const auto from = [](std::string_view top, std::string_view path) {
    return std::string(path.substr(std::min(top.empty() ? 0 : top.size() + 1, path.size())));
  };
  std::vector<IgnoreFile> seen;
  for (IgnoreFile& file : files) {
    if (file.folder == folder || is_beneath(folder, file.folder)) {
      seen.push_back({file.rank, "", join_path(file.above, from(file.folder, folder)), std::move(file.text)});
    } else if (is_beneath(file.folder, folder)) {
      seen.push_back({file.rank, from(folder, file.folder), file.above, std::move(file.text)});
    }
  }
  return seen;
}

std::vector<IgnoreFile> seen_from_above(std::vector<IgnoreFile> files, std::string_view folder) {
  for (IgnoreFile& file : files) file.folder = join_path(folder, file.folder);
  return files;
}

IgnoreRules::Glob::Glob(std::string_view pattern)
    : text(pattern), any_depth(pattern.size() > 1 && pattern.find_first_not_of('*') == std::string_view::npos) {
  constexpr std::string_view special = "*?[]\\";
  prefix = std::min(text.find_first_of(special), text.size());
  if (prefix < text.size()) suffix = text.size() - 1 - text.find_last_of(special);
}

bool IgnoreRules::Glob::matches(std::string_view name) const {
  const std::string_view pattern = text;
  if (prefix == text.size()) return name == pattern;
  if (!name.starts_with(pattern.substr(0, prefix)) || !name.ends_with(pattern.substr(text.size() - suffix)))
    return false;
  return ::fnmatch(text.c_str(), std::string(name).c_str(), 0) == 0;
}

// Only the last ** is ever tried again, so no pattern takes more than quadratic time.
bool IgnoreRules::Pattern::matches(std::string_view path) const {
  size_t part = 0;
  size_t retry_part = 0;
  std::string_view retry_path;
  while (!path.empty()) {
    if (part < parts.size() && parts[part].any_depth) {
      retry_part = ++part;
      retry_path = path;
      if (part == parts.size()) return true;
    } else if (part < parts.size() && parts[part].matches(cut(path, '/').first)) {
      ++part;
      path = cut(path, '/').second;
    } else if (retry_part > 0) {
      part = retry_part;
      path = retry_path = cut(retry_path, '/').second;
    } else {
      return false;
    }
  }
  return part == parts.size();
}

std::vector<IgnoreRules::Pattern> IgnoreRules::parse(std::string_view text) {
  std::vector<Pattern> patterns;
  for (std::string_view line : split(without_byte_order_mark(text), '\n')) {
    if (line.ends_with('\r')) line.remove_suffix(1);
    if (line.starts_with('#')) continue;
    line = without_trailing_spaces(line);
    Pattern pattern{.negated = line.starts_with('!')};
    if (pattern.negated) line.remove_prefix(1);
    pattern.folders_only = line.ends_with('/');
    if (pattern.folders_only) line.remove_suffix(1);
    pattern.anchored = line.find('/') != std::string_view::npos;
    for (const std::string_view part : parts_of(line)) pattern.parts.emplace_back(part);
    if (!pattern.parts.empty()) patterns.push_back(std::move(pattern));
  }
  std::ranges::reverse(patterns);
  return patterns;
}

IgnoreRules::IgnoreRules(const IgnoreSources& sources) {
  for (const IgnoreFile& file : sources.files) add(file);
  for (const std::string& path : sources.tracked) track(path);
}

void IgnoreRules::add(IgnoreFile file) {
  lists_[file.folder].push_back({file.rank, file.folder.size(), file.above, parse(file.text)});
  sources_.files.push_back(std::move(file));
}

void IgnoreRules::track(std::string path) {
  if (tracked_.insert(path).second) sources_.tracked.push_back(std::move(path));
}

bool IgnoreRules::is_tracked(std::string_view path, bool is_folder) const {
  if (tracked_.empty()) return false;
  const auto within = is_folder ? tracked_.lower_bound(std::string(path) + '/') : tracked_.end();
  return tracked_.contains(path) || (within != tracked_.end() && is_beneath(*within, path));
}

IgnoreRules::Level& IgnoreRules::level_of(std::string_view folder) {
  while (levels_.size() > 1 && levels_.back().folder != folder) levels_.pop_back();
  Level& level = levels_.back();
  if (std::exchange(level.has_own_lists, true)) return level;
  if (levels_.size() > 1) level.lists = levels_[levels_.size() - 2].lists;
  if (const auto own = lists_.find(folder); own != lists_.end()) {
    for (const List& list : own->second) {
      level.lists.insert(std::ranges::lower_bound(level.lists, list.rank, {}, &List::rank), &list);
    }
  }
  return level;
}

const IgnoreRules::Pattern* IgnoreRules::first_match(const List& list, std::string_view path, bool is_folder) {
  const std::string_view name = split_path(path).second;
  if (list.folder_size > 0) path.remove_prefix(list.folder_size + 1);
  const std::string from_above = list.above.empty() ? "" : join_path(list.above, path);
  for (const Pattern& pattern : list.patterns) {
    if (pattern.folders_only && !is_folder) continue;
    if (pattern.anchored ? pattern.matches(list.above.empty() ? path : from_above) : pattern.parts[0].matches(name)) {
      return &pattern;
    }
  }
  return nullptr;
}

bool IgnoreRules::ignores(std::string_view path, bool is_folder) {
  const Level& level = level_of(split_path(path).first);
  bool by_git = level.ignored_by_git;
  for (const List* list : level.lists) {
    const bool is_gits = list->rank >= IgnoreFile::Rank::git;
    if (is_gits && by_git) break;
    const Pattern* pattern = first_match(*list, path, is_folder);
    if (pattern == nullptr) continue;
    if (!is_gits && !pattern->negated) return true;
    by_git = !pattern->negated;
    break;
  }
  if (by_git && !is_tracked(path, is_folder)) return true;
  if (is_folder) levels_.push_back({std::string(path), by_git});
  return false;
}

bool IgnoreRules::covers(std::string_view path, bool is_folder) {
  for (size_t slash = path.find('/'); slash != std::string_view::npos; slash = path.find('/', slash + 1)) {
    if (ignores(path.substr(0, slash), true)) return true;
  }
  return ignores(path, is_folder);
}

}  // namespace berth::files
