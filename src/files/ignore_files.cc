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

std::string users_excludes(const std::string& top) {
  const GitResult chosen = run_git(top, {"config", "--type=path", "core.excludesFile"});
  if (chosen.status == 0) return std::string(trim(chosen.out));
  const std::string usual = environment_variable("HOME").value_or("") + "/.config";
  return environment_variable("XDG_CONFIG_HOME").value_or(usual) + "/git/ignore";
}

// What a repository says beside its .gitignore files. Paths are from its top folder.
IgnoreSources ask_repository(const std::string& top) {
  if (!find_program("git")) {
    fail(Fault::failed, "{} is a git repository, and git is needed to know its tracked files; or use --no-gitignore",
         top);
  }
  auto tracked =
      std::async([&] { return run_git(top, {"ls-files", "-z", "--cached", "--ignored", "--exclude-standard"}); });
  auto users = std::async(users_excludes, top);
  const GitResult own = run_git(top, {"rev-parse", "--git-path", "info/exclude"});
  if (own.status != 0) return {};  // It only has the name.
  IgnoreSources sources;
  const Fd folder = open_file(top, O_PATH | O_DIRECTORY);
  for (const auto& [rank, path] :
       {std::pair(Rank::repository, std::string(trim(own.out))), {Rank::user, users.get()}}) {
    if (auto text = read_ignore_file(folder.get(), path, path, 0))
      sources.files.push_back({.rank = rank, .text = *text});
  }
  const GitResult listed = tracked.get();
  if (listed.status != 0) fail(Fault::failed, "git cannot list the files of {}: {}", top, trim(listed.err));
  for (const std::string_view path : split(listed.out, '\0')) sources.tracked.emplace_back(path);
  return sources;
}

std::vector<std::pair<Rank, std::string>> ignore_file_names(const IgnoreOptions& options) {
  std::vector<std::pair<Rank, std::string>> names;
  if (options.gitignore) names.emplace_back(Rank::git, ".gitignore");
  if (options.berthignore) names.emplace_back(Rank::berth, ".berthignore");
  return names;
}

void add_outer_repository(const std::string& root, const IgnoreOptions& options, IgnoreRules& rules) {
  std::string top = root;
  do {
    if (top.empty()) return;
    top = std::string(split_path(top).first);
  } while (!path_exists(top + "/.git"));
  // Anyone can put one in a folder such as /tmp.
  struct stat repository{};
  struct stat above{};
  if (::stat((top + "/.git").c_str(), &repository) < 0 || ::stat((top + "/").c_str(), &above) < 0) return;
  if (repository.st_uid != ::geteuid() && repository.st_uid != above.st_uid) return;

  const std::string within = root.substr(top.size() + 1);
  IgnoreSources sources = options.gitignore ? ask_repository(top + "/") : IgnoreSources{};
  std::string folder;
  for (const std::string_view name : split(within, '/')) {
    for (const auto& [rank, file] : ignore_file_names(options)) {
      const std::string path = join_path(fmt::format("{}/{}", top, folder), file);
      if (auto text = read_ignore_file(AT_FDCWD, path, path)) sources.files.push_back({rank, folder, "", *text});
    }
    folder = join_path(folder, name);
    // Whoever names a folder that is ignored, such as build/, means what is in it.
    IgnoreRules outer(sources);
    for (size_t end = 0; end < folder.size();) {
      end = std::min(folder.find('/', end + 1), folder.size());
      if (outer.ignores(folder.substr(0, end), true)) return;
    }
  }
  for (IgnoreFile& file : sources.files) {
    file.above = within.substr(file.folder.empty() ? 0 : file.folder.size() + 1);
    file.folder.clear();
    rules.add(std::move(file));
  }
  for (const std::string& path : sources.tracked) {
    if (is_beneath(path, within)) rules.track(path.substr(within.size() + 1));
  }
}

}  // namespace

void add_rules_from_outside(const std::string& root, const IgnoreOptions& options, IgnoreRules& rules) {
  if (!options.excludes.empty()) rules.add({.rank = Rank::flag, .text = join(options.excludes, "\n")});
  if (!path_exists(root + "/.git")) add_outer_repository(root, options, rules);
}

void add_rule_for_hooks(const std::string& root, IgnoreRules& rules) {
  if (!path_exists(root + "/.git") || !find_program("git")) return;
  const std::string hooks(trim(run_git(root, {"config", "--type=path", "core.hooksPath"}).out));
  const std::string path = (std::filesystem::path(root) / hooks).lexically_normal();
  std::string_view within = is_beneath(path, root) ? std::string_view(path).substr(root.size() + 1) : "";
  // Husky's hooks only call the scripts in the folder above them.
  if (within.ends_with("/_")) within.remove_suffix(2);
  if (!within.empty()) rules.add({.rank = Rank::flag, .text = "/" + literal_pattern(within)});
}

std::string literal_pattern(std::string_view name) {
  std::string pattern;
  for (const char letter : name)
    pattern += letter == '\n' || letter == '\r' ? "?" : fmt::format("{}{}", letter == '/' ? "" : "\\", letter);
  return pattern;
}

void add_rules_of(int folder, const std::string& root, const std::string& path, const IgnoreOptions& options,
                  IgnoreRules& rules) {
  const std::string shown = join_path(root, path);

  if (options.gitignore && ::faccessat(folder, ".git", F_OK, 0) == 0) {
    IgnoreSources sources = ask_repository(shown);
    for (IgnoreFile& file : sources.files) rules.add({file.rank, path, "", std::move(file.text)});
    for (const std::string& tracked : sources.tracked) rules.track(join_path(path, tracked));
  }
  for (const auto& [rank, name] : ignore_file_names(options)) {
    if (auto text = read_ignore_file(folder, name, join_path(shown, name)))
      rules.add({rank, path, "", std::move(*text)});
  }
}

}  // namespace berth::files
