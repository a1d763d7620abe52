#include "cli/git_ends.h"

#include <boost/algorithm/string/replace.hpp>
#include <filesystem>

#include "base/file.h"
#include "base/text.h"

namespace berth {

void GitEnd::fail_as_git(std::string_view printed) const {
  constexpr size_t most_lines = 4;
  std::vector<std::string> lines;
  for (const std::string_view line : split(printed, '\n')) {
    if (!line.starts_with("hint:") && line.find("ext::") == std::string_view::npos) lines.emplace_back(trim(line));
  }
  fail(Fault::failed, "git failed {}: {}", where(),
       join(std::span(lines).last(std::min(lines.size(), most_lines)), "; "));
}

std::string GitEnd::run(Words arguments) {
  const files::GitResult result = attempt(std::move(arguments));
  // A ref that git turns down for want of older history is only a warning to it.
  if (result.status != 0 || result.err.find("shallow roots") != std::string::npos) fail_as_git(result.err);
  return std::string(trim(result.out));
}

std::string GitEnd::ask(Words arguments) {
  const files::GitResult result = attempt(std::move(arguments));
  if (result.status > 1) fail_as_git(result.err);
  return std::string(trim(result.out));
}

std::string GitEnd::commit_of(const std::string& name) {
  std::string id = ask({"rev-parse", "--quiet", "--verify", name});
  if (id.size() > 64 || id.find_first_not_of("0123456789abcdef") != std::string::npos)
    fail_as_git("it gave no commit's id");
  return id;
}

HostGit::HostGit(std::string top) : top_(std::move(top)) {
  if (!path_exists(top_ + "/.git")) fail(Fault::invalid, "{} is not the top folder of a git repository", top_);
}

files::GitResult HostGit::attempt(Words arguments) {
  arguments.insert(arguments.begin(), {"-c", "protocol.ext.allow=always"});
  return files::run_git(top_, arguments);
}

GuestGit::GuestGit(const Endpoint& daemon, std::string sandbox_id, std::string folder, std::string user)
    : client_(loop_, daemon), sandbox_id_(std::move(sandbox_id)), folder_(std::move(folder)), user_(std::move(user)) {}

files::GitResult GuestGit::attempt(Words arguments) {
  arguments.insert(arguments.begin(), "git");
  CommandResult result =
      loop_.run(client_.run(sandbox_id_, {.argv = std::move(arguments), .cwd = folder_, .user = user_}));
  if (!result.outcome.started()) fail(Fault::failed, "the sandbox cannot run git: {}", result.outcome.error);
  return {exit_status(result.outcome), std::move(result.out), result.err.substr(0, 2000)};
}

std::string GuestGit::url() const {
  Words words{std::filesystem::read_symlink("/proc/self/exe"), "x", sandbox_id_, "--workdir", folder_};
  if (!user_.empty()) words.insert(words.end(), {"--user", user_});
  for (std::string& word : words) {
    boost::replace_all(word, "%", "%%");
    boost::replace_all(word, " ", "% ");
  }
  return fmt::format("ext::{} -- git -c receive.shallowUpdate=true %s .", join(words, " "));
}

}  // namespace berth
