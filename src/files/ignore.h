#pragma once

#include <cstdint>
#include <list>
#include <map>
#include <set>
#include <string>
#include <vector>

// Which paths a sync leaves alone, by the syntax of gitignore(5). No I/O.
namespace berth::files {

struct IgnoreFile {
  // The first rank that has a matching pattern decides. A tracked path is exempt from `git` and those after it.
  enum class Rank : std::uint8_t { flag, berth, git, repository, user };

  Rank rank = Rank::git;
  std::string folder;  // It applies to all that is beneath this one.
  std::string above;   // If it lies above the tree: the path from there to the root.
  std::string text;

  bool operator==(const IgnoreFile&) const = default;
};

// All that the rules are made from, which is what one side sends to the other.
struct IgnoreSources {
  std::vector<IgnoreFile> files;
  std::vector<std::string> tracked;

  bool operator==(const IgnoreSources&) const = default;
};

// The files of a tree as they apply to one of its folders, and to a larger tree that has it as that folder.
std::vector<IgnoreFile> seen_from_within(std::vector<IgnoreFile> files, std::string_view folder);
std::vector<IgnoreFile> seen_from_above(std::vector<IgnoreFile> files, std::string_view folder);

// Judges the paths of one tree, which must come in tree order, and none from within a folder that is ignored.
class IgnoreRules {
 public:
  explicit IgnoreRules(const IgnoreSources& sources = {});

  // In time for the first path beneath that folder.
  void add(IgnoreFile file);
  void track(std::string path);

  bool ignores(std::string_view path, bool is_folder);
  // Also if a folder above it is ignored. Paths may come in any order.
  bool covers(std::string_view path, bool is_folder);

  [[nodiscard]] const IgnoreSources& sources() const { return sources_; }

 private:
  struct Glob {
    explicit Glob(std::string_view pattern);
    [[nodiscard]] bool matches(std::string_view name) const;

    std::string text;
    // The literal ends rule out nearly every name at once.
    size_t prefix = 0;
    size_t suffix = 0;
    bool any_depth = false;
  };

  struct Pattern {
    [[nodiscard]] bool matches(std::string_view path) const;

    std::vector<Glob> parts;
    bool anchored = false;
    bool negated = false;
    bool folders_only = false;
  };

  struct List {
    IgnoreFile::Rank rank;
    size_t folder_size;
    std::string above;
    std::vector<Pattern> patterns;  // The last in the file comes first.
  };

  struct Level {
    std::string folder;
    bool ignored_by_git = false;  // It is entered only for what is tracked there.
    bool has_own_lists = false;
    std::vector<const List*> lists;  // The one that wins comes first.
  };

  static std::vector<Pattern> parse(std::string_view text);
  static const Pattern* first_match(const List& list, std::string_view path, bool is_folder);
  Level& level_of(std::string_view folder);
  [[nodiscard]] bool is_tracked(std::string_view path, bool is_folder) const;

  IgnoreSources sources_;
  std::map<std::string, std::list<List>, std::less<>> lists_;
  std::set<std::string, std::less<>> tracked_;
  std::vector<Level> levels_{1};
};

}  // namespace berth::files
