// berth git. The two gits speak their own protocol, with `berth x` between them.

#include <boost/algorithm/string/replace.hpp>
#include <filesystem>

#include "base/file.h"
#include "base/text.h"
#include "cli/guest_path.h"
#include "cli/output.h"
#include "cli/transfer_output.h"
#include "files/git.h"

namespace berth {
namespace {

using Words = std::vector<std::string>;

// Git's last words say what went wrong.
[[noreturn]] void fail_as_git(std::string_view where, std::string_view printed) {
  std::vector<std::string> lines;
  for (const std::string_view line : split(printed, '\n')) {
    if (!line.starts_with("hint:") && line.find("ext::") == std::string_view::npos) lines.emplace_back(trim(line));
  }
  fail(Fault::failed, "git failed {}: {}", where, join(std::span(lines).last(std::min<size_t>(lines.size(), 4)), "; "));
}

class GitPair {
 public:
  GitPair(Invocation& call, files::End source) : call_(call), folders_(call.arguments, source) {
    call.arguments.option("-u,--user", "USER[:GROUP]", user_, file_user_help);
  }

  Task<> open() {
    top_ = folders_.host();
    if (!path_exists(top_ + "/.git")) fail(Fault::invalid, "{} is not the top folder of a git repository", top_);
    sandbox_ = co_await sandbox_of(call_, folders_.guest());
    files_ = co_await call_.client().files(sandbox_.id, user_.value_or(""));
    folder_ = files_->locate(folders_.guest().path).path;
  }

  Task<int> push(bool force) {
    const std::string branch = ask_host({"symbolic-ref", "--quiet", "HEAD"});
    const std::string commit = ask_host({"rev-parse", "--quiet", "--verify", "HEAD"});
    if (!has_repository()) {
      files_->make_root(folder_);
      co_await in_guest({"init", "--quiet", "--object-format=" + on_host({"rev-parse", "--show-object-format"})});
    } else if (!force) {
      co_await require_pulled(branch);
    }
    for (const char* key : {"user.name", "user.email"}) {
      if (const std::string value = ask_host({"config", key}); !value.empty())
        co_await in_guest({"config", "--", key, value});
    }
    if (!commit.empty()) push_history(commit);

    // The files go by a sync and not by a checkout, which leaves the guest's own edits alone and brings ours along.
    LocalSide disk;
    const SyncReport report =
        SyncPair(disk, top_, *files_, folder_).run({.plan = {.remove = true, .force = force}}, baselines_of(sandbox_));
    print(format_sync(report, Detail::usual, false));
    if (!report.applied)
      fail(Fault::conflict,
           "those changed on both sides, so the sandbox's files and branch are as they were; --force lets yours win");
    if (!branch.empty()) co_await in_guest({"symbolic-ref", "HEAD", branch});
    if (!commit.empty()) {
      co_await in_guest({"update-ref", "-m", "berth git push", "--no-deref", branch.empty() ? "HEAD" : branch, commit});
      co_await in_guest({"reset", "--quiet"});
    }
    co_return tell_problems(report.problems, report.failures);
  }

  Task<> pull() {
    if (!has_repository())
      fail(Fault::not_found, "{}:{} is not the top folder of a git repository", sandbox_.name, folder_);
    const std::string prefix = fmt::format("refs/remotes/berth/{}/", sandbox_.name);
    Words fetch{"-c",
                "fetch.fsckObjects=true",
                "fetch",
                "--quiet",
                "--no-tags",
                "--no-prune",
                "--no-write-fetch-head",
                "--no-recurse-submodules",
                "--no-auto-gc",
                "--no-write-commit-graph",
                url(),
                "+refs/heads/*:" + prefix + "*"};
    const bool detached = exit_status((co_await run_in_guest({"symbolic-ref", "--quiet", "HEAD"})).outcome) == 1;
    if (detached) fetch.push_back("+HEAD:" + prefix + "DETACHED");
    const Words list{"for-each-ref", "--format=%(refname:lstrip=2) %(objectname:short) %(subject)", prefix};
    const std::string before = "\n" + on_host(list) + "\n";
    on_host(fetch);
    std::string changed;
    for (const std::string after = on_host(list); const std::string_view line : split(after, '\n')) {
      if (before.find(fmt::format("\n{}\n", line)) == std::string::npos) changed += printable(line) + "\n";
    }
    changed.empty() ? tell("there are no new commits") : print(changed);
  }

 private:
  bool has_repository() { return files_->locate(folder_ + "/.git").kind != files::Kind::absent; }

  void push_history(const std::string& commit) const {
    Words push{"push",
               "--quiet",
               "--no-verify",
               "--no-signed",
               "--no-follow-tags",
               "--recurse-submodules=no",
               url(),
               "+" + commit + ":refs/berth/pushed"};
    // Git 2.39 cannot take in one shallow history for two refs at once.
    if (ask_host({"rev-parse", "--is-shallow-repository"}) == "true") on_host(push);
    push.insert(push.end(), {"+refs/heads/*:refs/remotes/host/*", "+refs/tags/*:refs/tags/*"});
    on_host(push);
  }

  // A branch that a push moves must not be the last to lead to a commit.
  Task<> require_pulled(std::string branch) {
    for (const std::string& name : Words{"HEAD", branch.empty() ? "HEAD" : branch}) {
      const std::string tip(trim((co_await run_in_guest({"rev-parse", "--quiet", "--verify", name})).out));
      const bool is_id = tip.size() <= 64 && tip.find_first_not_of("0123456789abcdef") == std::string::npos;
      if (tip.empty() || (is_id && files::run_git(top_, {"cat-file", "-e", tip}).status == 0)) continue;
      fail(Fault::conflict, "the sandbox has commits that are not here; run berth git pull first, or use --force");
    }
  }

  [[nodiscard]] std::string url() const {
    Words words{std::filesystem::read_symlink("/proc/self/exe"),
                "x",
                sandbox_.id,
                "--workdir",
                folder_,
                "--user",
                user_.value_or("")};
    if (!user_) words.resize(words.size() - 2);
    for (std::string& word : words) {
      boost::replace_all(word, "%", "%%");
      boost::replace_all(word, " ", "% ");
    }
    return fmt::format("ext::{} -- git -c receive.shallowUpdate=true %s .", join(words, " "));
  }

  // Empty if git has no answer.
  [[nodiscard]] std::string ask_host(const Words& arguments) const {
    const files::GitResult result = files::run_git(top_, arguments);
    if (result.status > 1) fail_as_git("here", result.err);
    return std::string(trim(result.out));
  }

  std::string on_host(Words arguments) const {  // NOLINT(modernize-use-nodiscard)
    arguments.insert(arguments.begin(), {"-c", "protocol.ext.allow=always"});
    const files::GitResult result = files::run_git(top_, arguments);
    // A ref that git turns down for want of older history is only a warning to it.
    if (result.status != 0 || result.err.find("shallow roots") != std::string::npos) fail_as_git("here", result.err);
    return std::string(trim(result.out));
  }

  Task<CommandResult> run_in_guest(Words arguments) {
    arguments.insert(arguments.begin(), "git");
    CommandResult result = co_await call_.client().run(
        sandbox_.id, {.argv = std::move(arguments), .cwd = folder_, .user = user_.value_or("")});
    if (!result.outcome.started()) fail(Fault::failed, "the sandbox cannot run git: {}", result.outcome.error);
    co_return result;
  }

  Task<> in_guest(Words arguments) {
    const CommandResult result = co_await run_in_guest(std::move(arguments));
    if (exit_status(result.outcome) != 0) fail_as_git("in the sandbox", result.err.substr(0, 2000));
  }

  Invocation& call_;
  FolderPair folders_;
  std::optional<std::string> user_;
  std::string top_;
  Instance sandbox_;
  std::unique_ptr<RemoteSide> files_;
  std::string folder_;
};

Task<int> git_push(Invocation& call) {
  bool force = false;
  GitPair pair(call, files::host_end);
  call.arguments.flag("-f,--force", force, "Even over the sandbox's own commits, and its edits to the same files");
  call.arguments.parse();
  co_await pair.open();
  co_return co_await pair.push(force);
}

Task<int> git_pull(Invocation& call) {
  GitPair pair(call, files::guest_end);
  call.arguments.parse();
  co_await pair.open();
  co_await pair.pull();
  co_return 0;
}

}  // namespace

std::vector<Verb> git_verbs() {
  return {
      {"git push", "Give a sandbox a clone, with your uncommitted edits", "berth git push . web:/work", git_push},
      {"git pull", "Fetch a sandbox's commits, as berth/NAME/BRANCH",
       "berth git pull web:/work . && git merge berth/web/main", git_pull},
  };
}

}  // namespace berth
