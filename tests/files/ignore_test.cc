// The ignore rules, beside git's own.

#include <set>

#include "../unit/checks.h"
#include "base/text.h"
#include "files/git.h"
#include "files/ignore_files.h"
#include "files/path.h"
#include "files/scan.h"
#include "scratch.h"

namespace berth::test {
namespace {

using Paths = std::set<std::string>;

class Ignore : public testing::Test {
 protected:
  std::string git(const std::vector<std::string>& arguments) {
    const files::GitResult result = files::run_git(tree_.path(), arguments);
    EXPECT_LE(result.status, 1) << result.err;
    return result.out;
  }

  // The files that a sync of that folder would take, as paths from the top.
  Paths synced(const std::string& folder = "", const files::IgnoreOptions& options = {}) {
    const std::string root = files::join_path(tree_.path(), folder);
    files::RuleFinder finder(root, options);
    files::IgnoreRules& rules = finder.rules();
    const files::Listing listing = scan(root, rules, std::bind_front(&files::RuleFinder::add_rules_of, &finder));
    // The other side, which has only the rules, must come to the same.
    files::IgnoreRules sent(rules.sources());
    const auto same = [](const files::Listed& one, const files::Listed& other) {
      return one.path == other.path && one.version.kind == other.version.kind;
    };
    EXPECT_TRUE(std::ranges::equal(listing, scan(root, sent, [](int, const std::string&) {}), same));
    Paths paths;
    for (const files::Listed& item : listing) {
      if (item.version.kind == files::Kind::file) paths.insert(files::join_path(folder, item.path));
    }
    return paths;
  }

  void touch(std::initializer_list<const char*> paths) {
    for (const char* path : paths) tree_.write(path, "");
  }

  Scratch tree_;
};

template <size_t count>
std::string one_of(std::mt19937& random, const std::array<const char*, count>& choices) {
  return choices.at(random() % count);
}

std::string random_tree_path(std::mt19937& random) {
  constexpr std::array folders{"a", "b", "ab", "lib.o"};
  constexpr std::array names{"x", "x.o", "y.c", "ax", "B", "a b", "x ", "#x", "!x", "[x]", "*", "é", "-", "1"};
  std::string path;
  for (size_t depth = random() % 4; depth > 0; --depth) path += one_of(random, folders) + "/";
  return path + one_of(random, names);
}

std::string random_ignore_file(std::mt19937& random) {
  constexpr std::array parts{"a",      "b",
                             "ab",     "x",
                             "*",      "**",
                             "**",     "*.o",
                             "?",      "a*",
                             "*x",     "[a-b]",
                             "[!a]",   "[^x]",
                             "?.[co]", "x\\ ",
                             "\\#x",   "\\!x",
                             "\\*",    "a b",
                             "é",      "??",
                             "[x",     "[]x]",
                             "\\[x]",  "[[:upper:][:digit:]]",
                             "lib.o",  "***",
                             "x\\",    "[a-]",
                             "[^/]*"};
  const char* line_end = random() % 3 == 0 ? "\r\n" : "\n";
  std::string text = random() % 5 == 0 ? "\xEF\xBB\xBF" : "";
  for (size_t lines = 1 + (random() % 5); lines > 0; --lines) {
    text += one_of(random, std::array{"", "", "", "", "/", "!", "!", "!/", "#", " "}) + one_of(random, parts);
    while (random() % 3 == 0) text += "/" + one_of(random, parts);
    text += one_of(random, std::array{"", "", "", "", "/", "  ", "\t"});
    if (lines > 1 || random() % 2 == 0) text += line_end;
  }
  return text;
}

TEST_F(Ignore, AgreesWithGitCheckIgnoreOnGeneratedTrees) {
  std::mt19937 random(4);
  git({"init", "--quiet"});
  git({"config", "core.excludesFile", ".git/users-excludes"});
  for (int count = 0; count < 150; ++count) tree_.write(random_tree_path(random), "");
  const Paths plain = synced();
  std::vector<std::string> add{"--literal-pathspecs", "add", "--"};
  std::ranges::sample(plain, std::back_inserter(add), 12, random);
  git(add);

  size_t ignored_in_all = 0;
  for (int round = 0; round < 150; ++round) {
    std::string rules;
    Paths expected = plain;
    for (const std::string file :
         {".gitignore", "a/.gitignore", "a/b/.gitignore", ".git/info/exclude", ".git/users-excludes"}) {
      tree_.write(file, random() % 3 == 0 ? "" : random_ignore_file(random));
      rules += fmt::format("\n{}: {:?}", file, read_file(tree_ / file));
      if (file.ends_with(".gitignore")) expected.insert(file);
    }
    // It takes its arguments for globs when it looks for them in the index, so that part is done here.
    std::vector<std::string> ask{"-c", "core.quotePath=false", "check-ignore", "--no-index", "--"};
    ask.insert(ask.end(), expected.begin(), expected.end());
    for (const std::string answer = git(ask); const std::string_view path : split(answer, '\n')) {
      if (std::ranges::find(add, path) == add.end()) ignored_in_all += expected.erase(std::string(path));
    }
    ASSERT_EQ(synced(), expected) << rules;
    if (!git({"check-ignore", "--no-index", "a"}).empty()) continue;
    std::erase_if(expected, [](const std::string& path) { return !path.starts_with("a/"); });
    ASSERT_EQ(synced("a"), expected) << rules;
  }
  EXPECT_GT(ignored_in_all, 2000);
}

TEST_F(Ignore, PutsBerthignoreAboveGitAndExcludesAboveThat) {
  git({"init", "--quiet"});
  touch({"dist/app", "big.bin", "key", "log"});
  tree_.write(".gitignore", "dist/\nlog\nkey\n.*ignore\n");
  tree_.write(".berthignore", "!dist/\n!key\n*.bin\n");
  git({"add", "big.bin"});
  EXPECT_EQ(synced("", {.excludes = {"key"}}), Paths{"dist/app"});
  EXPECT_EQ(synced("", {.gitignore = false, .excludes = {".*"}}), (Paths{"dist/app", "key", "log"}));
}

TEST_F(Ignore, TakesAnIgnoredFolderThatIsNamedAsTheRoot) {
  git({"init", "--quiet"});
  touch({"build/out/a.o"});
  tree_.write(".gitignore", "build/\n*.o\n");
  EXPECT_EQ(synced("build/out"), Paths{"build/out/a.o"});
}

TEST_F(Ignore, KnowsTheTrackedFilesOfARepositoryWithin) {
  touch({"one/tracked.o", "one/other.o"});
  tree_.write("one/.gitignore", "*.o\n");
  files::run_git(tree_ / "one", {"init", "--quiet"});
  files::run_git(tree_ / "one", {"add", "--force", "tracked.o"});
  EXPECT_EQ(synced(), (Paths{"one/.gitignore", "one/tracked.o"}));
}

TEST_F(Ignore, NeverObeysARepositoryThatIsLaidOutInTheTree) {
  touch({"objects/x", "refs/x", ".git/x"});
  tree_.write("HEAD", "ref: refs/heads/main\n");
  tree_.write("config", "[core]\nrepositoryformatversion=0\nbare=false\nworktree=.\nfsmonitor=touch ran\n");
  EXPECT_EQ(synced(), (Paths{"HEAD", "config", "objects/x", "refs/x"}));
  EXPECT_FALSE(path_exists(tree_ / "ran"));
}

TEST_F(Ignore, NamesAFileThatGitWouldMisread) {
  tree_.write(".gitignore", std::string("\xFF\xFE.\0e\0n\0v\0", 10));
  EXPECT_THAT([&] { synced(); }, fails_with("save it as UTF-8"));
  tree_.write(".gitignore", "# keys\r.env\r");
  EXPECT_THAT([&] { synced(); }, fails_with("CR alone"));
}

TEST_F(Ignore, EndsOnAPatternThatIsMadeToBacktrack) {
  std::string pattern;
  std::string path = "a";
  for (int count = 0; count < 60; ++count) {
    pattern += "**/*a*a*a*a*a*a*a*a*a*a*a*a*/";
    path += "/" + std::string(200, 'a');
  }
  files::IgnoreRules rules({.files = {{.text = pattern + "*a*a*a*a*a*a*a*a*a*a*a*a*b*"}}});
  EXPECT_FALSE(rules.ignores(path + "/" + path, false));
}

}  // namespace
}  // namespace berth::test
