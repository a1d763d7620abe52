#include "files/ignore_files.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <filesystem>
#include <future>
#include <optional>

#include "base/error.h"
#include "base/file.h"
#include "base/process.h"
#include "base/text.h"
#include "files/git.h"
#include "files/path.h"

namespace berth::files {
namespace {

using Rank = IgnoreFile::Rank;

// Like git, this does not follow a symlink in the working tree.
std::optional<std::string> read_ignore_file(int folder, const std::string& name, const std::string& shown,
                                            int flags = O_NOFOLLOW) {
  const Fd file(::openat(folder, name.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC | flags));
  // The rules go to the guest, which may have laid it to have some other file sent.
  if (!file && errno == ELOOP && name.ends_with(".berthignore"))
    fail(Fault::invalid, "{} is a symlink; make it a file", shown);
  if (!file && (errno == ENOENT || errno == ENOTDIR || errno == ELOOP)) return std::nullopt;
  // In a folder that cannot be searched, there is nothing to read that a rule could have kept back.
  if (!file && errno == EACCES && ::faccessat(folder, name.c_str(), F_OK, 0) < 0) return std::nullopt;
  struct stat status{};
  check(file ? ::fstat(file.get(), &status) : -1, "cannot read {}", shown);
  if (!S_ISREG(status.st_mode)) return std::nullopt;
  if (std::cmp_greater(status.st_size, 16 * small_file_limit))
    fail(Fault::too_large, "{} is larger than 16 MiB", shown);
  std::string text = read_up_to(file.get(), 16 * small_file_limit);
  // Git would ignore nothing by such a file, and what it is meant to keep back would be sent.
  if (text.find('\0') != std::string::npos)
    fail(Fault::invalid, "{} holds NUL bytes, as UTF-16 does; save it as UTF-8", shown);
  if (text.find('\n') == std::string::npos) require_line_feeds(text, shown);
  return text;
}

std::string in_home(std::string_view name) { return join_path(environment_variable("HOME").value_or("/"), name); }

std::string in_users_git_folder(std::string_view name) {
  return fmt::format("{}/git/{}", environment_variable("XDG_CONFIG_HOME").value_or(in_home(".config")), name);
}

std::string users_excludes(const std::string& top) {
  const GitResult chosen = run_git(top, {"config", "--type=path", "core.excludesFile"});
  return chosen.status == 0 ? std::string(trim(chosen.out)) : in_users_git_folder("ignore");
}

// The files that say what is tracked and where the user's excludes are. Git is asked, since a worktree has some of its
// own and shares others.
std::vector<std::string> state_files(const std::string& top) {
  std::vector<std::string> paths{".git", in_users_git_folder("config"),
                                 environment_variable("GIT_CONFIG_GLOBAL").value_or(in_home(".gitconfig"))};
  const GitResult own = run_git(top, {"rev-parse", "--git-path", "index", "--git-path", "config.worktree"});
  for (const std::string_view path : split(own.out, '\n')) paths.emplace_back(path);
  const GitResult settings = run_git(top, {"config", "--list", "--show-origin", "--name-only", "-z"});
  for (const std::string_view field : split(settings.out, '\0')) {
    const auto [origin, path] = cut(field, ':');
    if (origin == "file" && path != paths.back()) paths.emplace_back(path);
  }
  return paths;
}

std::vector<std::string> list_tracked(const std::string& top, const std::vector<std::string>& filters) {
  std::vector<std::string> arguments{"ls-files", "-z", "--cached"};
  arguments.insert(arguments.end(), filters.begin(), filters.end());
  const GitResult listed = run_git(top, arguments);
  if (listed.status != 0) fail(Fault::failed, "git cannot list the files of {}: {}", top, trim(listed.err));
  const auto paths = split(listed.out, '\0');
  return {paths.begin(), paths.end()};
}

std::vector<std::pair<Rank, std::string>> ignore_file_names(const IgnoreOptions& options) {
  std::vector<std::pair<Rank, std::string>> names;
  if (options.gitignore) names.emplace_back(Rank::git, ".gitignore");
  if (options.berthignore) names.emplace_back(Rank::berth, ".berthignore");
  return names;
}

}  // namespace

RuleFinder::RuleFinder(std::string root, IgnoreOptions options, OnRuleFile on_rule_file)
    : root_(std::move(root)), options_(std::move(options)), on_rule_file_(std::move(on_rule_file)) {
  if (!options_.excludes.empty()) rules_.add({.rank = Rank::flag, .text = join(options_.excludes, "\n")});
  if (!path_exists(root_ + "/.git")) add_outer_repository();
}

void RuleFinder::depend_on(const std::string& path) const {
  if (on_rule_file_) on_rule_file_(path);
}

// What a repository says beside its .gitignore files. Paths are from its top folder.
IgnoreSources RuleFinder::ask_repository(const std::string& top) {
  if (!find_program("git")) {
    fail(Fault::failed, "{} is a git repository, and git is needed to know its tracked files; or use --no-gitignore",
         top);
  }
  auto tracked = std::async([&] { return list_tracked(top, {"--ignored", "--exclude-standard"}); });
  auto users = std::async(users_excludes, top);
  auto state = on_rule_file_ ? std::async(state_files, top) : std::future<std::vector<std::string>>();
  const GitResult own = run_git(top, {"rev-parse", "--git-path", "info/exclude"});
  if (own.status != 0) return {};  // It only has the name.
  repositories_.push_back(top);
  IgnoreSources sources{.tracked = tracked.get()};
  const Fd folder = open_file(top, O_PATH | O_DIRECTORY);
  for (const auto& [rank, path] :
       {std::pair(Rank::repository, std::string(trim(own.out))), {Rank::user, users.get()}}) {
    depend_on(std::filesystem::path(top) / path);
    if (auto text = read_ignore_file(folder.get(), path, path, 0))
      sources.files.push_back({.rank = rank, .text = *text});
  }
  if (state.valid()) {
    for (const std::string& path : state.get()) depend_on(std::filesystem::path(top) / path);
  }
  return sources;
}

std::vector<std::string> RuleFinder::in_tree(const std::string& top, const std::vector<std::string>& paths) const {
  const std::string root = root_.ends_with('/') ? root_ : root_ + "/";
  std::vector<std::string> within;
  for (const std::string& path : paths) {
    if (const std::string whole = join_path(top, path); whole.starts_with(root))
      within.push_back(whole.substr(root.size()));
  }
  return within;
}

std::vector<std::string> RuleFinder::find_tracked() const {
  std::vector<std::string> all;
  for (const std::string& top : repositories_)
    std::ranges::move(in_tree(top, list_tracked(top, {})), std::back_inserter(all));
  return all;
}

void RuleFinder::add_outer_repository() {
  std::string top = root_;
  do {
    if (top.empty()) return;
    top = std::string(split_path(top).first);
  } while (!path_exists(top + "/.git"));
  // Anyone can put one in a folder such as /tmp.
  struct stat repository{};
  struct stat above{};
  if (::stat((top + "/.git").c_str(), &repository) < 0 || ::stat((top + "/").c_str(), &above) < 0) return;
  if (repository.st_uid != ::geteuid() && repository.st_uid != above.st_uid) return;

  const std::string within = root_.substr(top.size() + 1);
  IgnoreSources sources = options_.gitignore ? ask_repository(top + "/") : IgnoreSources{};
  std::string folder;
  for (const std::string_view name : split(within, '/')) {
    for (const auto& [rank, file] : ignore_file_names(options_)) {
      const std::string path = join_path(fmt::format("{}/{}", top, folder), file);
      depend_on(path);
      if (auto text = read_ignore_file(AT_FDCWD, path, path)) sources.files.push_back({rank, folder, "", *text});
    }
    folder = join_path(folder, name);
    // Whoever names a folder that is ignored, such as build/, means what is in it.
    if (IgnoreRules(sources).covers(folder, true)) return;
  }
  is_in_repository_ = true;
  for (IgnoreFile& file : seen_from_within(std::move(sources.files), within)) rules_.add(std::move(file));
  for (std::string& path : in_tree(top + "/", sources.tracked)) rules_.track(std::move(path));
}

void RuleFinder::add_rule_for_hooks() {
  if (!path_exists(root_ + "/.git") || !find_program("git")) return;
  const std::string hooks(trim(run_git(root_, {"config", "--type=path", "core.hooksPath"}).out));
  const std::string path = (std::filesystem::path(root_) / hooks).lexically_normal();
  std::string_view within = is_beneath(path, root_) ? std::string_view(path).substr(root_.size() + 1) : "";
  // Husky's hooks only call the scripts in the folder above them.
  if (within.ends_with("/_")) within.remove_suffix(2);
  if (!within.empty()) rules_.add({.rank = Rank::flag, .text = "/" + literal_pattern(within)});
}

void RuleFinder::add_rules_of(int folder, const std::string& path) {
  const std::string shown = join_path(root_, path);
  if (options_.gitignore && ::faccessat(folder, ".git", F_OK, 0) == 0) {
    IgnoreSources sources = ask_repository(shown);
    for (IgnoreFile& file : sources.files) rules_.add({file.rank, path, "", std::move(file.text)});
    for (std::string& tracked : in_tree(shown, sources.tracked)) rules_.track(std::move(tracked));
  }
  for (const auto& [rank, name] : ignore_file_names(options_)) {
    const std::string file = join_path(shown, name);
    auto text = read_ignore_file(folder, name, file);
    if (text || path.empty()) depend_on(file);
    if (text) rules_.add({rank, path, "", std::move(*text)});
  }
}

bool is_ignore_file(std::string_view path) {
  const std::string name = lower_case(split_path(path).second);
  return name == ".gitignore" || name == ".berthignore";
}

std::string literal_pattern(std::string_view name) {
  std::string pattern;
  for (const char letter : name)
    pattern += letter == '\n' || letter == '\r' ? "?" : fmt::format("{}{}", letter == '/' ? "" : "\\", letter);
  return pattern;
}

}  // namespace berth::files
