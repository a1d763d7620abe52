// berth git.

#include <map>
#include <set>

#include "base/text.h"
#include "cli/git_ends.h"
#include "cli/git_history.h"
#include "cli/guest_path.h"
#include "cli/output.h"
#include "cli/sync_records.h"
#include "cli/transfer_output.h"
#include "files/path.h"

namespace berth {
namespace {

using Words = GitEnd::Words;

// A repository here, and a folder in a sandbox.
struct GitPair {
  GitPair(Invocation& call, const FolderPair& folders, Instance its_sandbox, std::unique_ptr<RemoteSide> its_files,
          const std::string& user)
      : top(folders.host()),
        host(top),
        sandbox(std::move(its_sandbox)),
        files(std::move(its_files)),
        folder(files->locate(folders.guest().path).path),
        guest(call.client().endpoint(), sandbox.id, folder, user) {}

  [[nodiscard]] bool guest_has(std::string_view name) const {
    return files->locate(files::join_path(folder, name)).kind != files::Kind::absent;
  }

  std::string top;
  HostGit host;
  Instance sandbox;
  std::unique_ptr<RemoteSide> files;
  std::string folder;
  GuestGit guest;
};

Task<std::unique_ptr<GitPair>> parse_pair(Invocation& call, files::End source) {
  std::optional<std::string> user;
  const FolderPair folders(call.arguments, source);
  call.arguments.option("-u,--user", "USER[:GROUP]", user, file_user_help);
  call.arguments.parse();
  Instance sandbox = co_await sandbox_of(call, folders.guest());
  auto files = co_await call.client().files(sandbox.id, user.value_or(""));
  co_return std::make_unique<GitPair>(call, folders, std::move(sandbox), std::move(files), user.value_or(""));
}

struct PushOptions {
  bool force = false;
  bool ignored_history = false;
  HistoryOptions rules;
  std::string baselines;
};

class GitPush {
 public:
  GitPush(GitPair& pair, PushOptions options)
      : pair_(pair), host_(pair.host), guest_(pair.guest), options_(std::move(options)) {}

  int run() {
    OutgoingHistory history(host_, pair_.top, pair_.folder, options_.baselines);
    if (!commit_.empty() && !options_.ignored_history) history.require_nothing_ignored(options_.rules);
    if (!pair_.guest_has(".git")) {
      pair_.files->make_root(pair_.folder);
      guest_.run({"init", "--quiet", "--object-format=" + host_.run({"rev-parse", "--show-object-format"})});
    }
    old_head_ = guest_.commit_of("HEAD");
    old_tip_ = guest_.commit_of(moved_ref());
    const bool moves_head = old_head_ != commit_ || guest_.ask({"symbolic-ref", "--quiet", "HEAD"}) != branch_;
    if (moves_head && !options_.force) require_nothing_unsaved();
    for (const char* key : {"user.name", "user.email"}) {
      if (const std::string value = host_.ask({"config", key}); !value.empty())
        guest_.run({"config", "--", key, value});
    }
    if (!commit_.empty()) {
      push_history();
      history.note_as_sent();
    }

    // The files go by a sync and not by a checkout, which leaves the guest's own edits alone and brings ours along.
    LocalSide disk;
    SyncOptions options{.plan = {.remove = true, .force = options_.force}, .history = options_.rules};
    if (!old_head_.empty()) options.find_expendable = std::bind_front(&GitPush::find_committed, this);
    const SyncReport report = SyncPair(disk, pair_.top, *pair_.files, pair_.folder).run(options, options_.baselines);
    tell_kept_back(report);
    print(format_sync(report, Detail::usual, false));
    if (!report.applied) {
      fail(Fault::conflict,
           "those changed on both sides, so the sandbox's files and branch are as they were; --force lets yours win");
    }
    if (moves_head) move_head();
    return tell_problems(report.problems, report.failures);
  }

 private:
  static constexpr const char* last_pushed = "refs/berth/pushed";

  [[nodiscard]] std::string moved_ref() const { return branch_.empty() ? "HEAD" : branch_; }

  // To have fetched a commit is not enough, since the next pull would drop it along with the sandbox's branch.
  bool is_on_branch_here(const std::string& commit) {
    return host_.holds({"cat-file", "-e", commit}) &&
           (host_.holds({"merge-base", "--is-ancestor", commit, "HEAD"}) ||
            !host_.run({"for-each-ref", "--count=1", "--contains", commit, "refs/heads"}).empty());
  }

  void require_nothing_unsaved() {
    const std::string ours = guest_.commit_of(last_pushed);
    for (const std::string& commit : std::set{old_head_, old_tip_}) {
      if (commit.empty() || commit == ours || is_on_branch_here(commit)) continue;
      fail(Fault::conflict,
           "the sandbox has commits that are on no branch here; merge them after berth git pull, or use --force");
    }
    constexpr std::array under_way{".git/MERGE_HEAD", ".git/CHERRY_PICK_HEAD", ".git/rebase-merge",
                                   ".git/rebase-apply"};
    if (!guest_.holds({"diff", "--cached", "--quiet"}) ||
        std::ranges::any_of(under_way, [&](auto name) { return pair_.guest_has(name); })) {
      fail(Fault::conflict,
           "the sandbox has staged changes, or is in a merge or a rebase; finish that there, or use --force");
    }
  }

  void push_history() {
    const auto push = [&](const Words& what) {
      Words words{"push",      "--quiet", "--no-verify", "--no-signed", "--no-follow-tags", "--recurse-submodules=no",
                  guest_.url()};
      words.insert(words.end(), what.begin(), what.end());
      return words;
    };
    // First and alone, since git 2.39 cannot take in one shallow history for two refs at once.
    host_.run(push({"+" + commit_ + ":refs/berth/offered"}));
    // A branch that has become a folder of branches needs a second go.
    const Words branches = push({"--prune", "+refs/heads/*:refs/remotes/host/*"});
    if (!host_.holds(branches)) host_.run(branches);
    if (!host_.run({"for-each-ref", "--count=1", "refs/tags"}).empty() &&
        !host_.holds(push({"refs/tags/*:refs/tags/*"}))) {
      tell("some tags were not pushed; the sandbox keeps its own of the same names");
    }
  }

  // What is as in the sandbox's last commit is safe in history, whether or not a sync has seen it.
  files::IsExpendable find_committed() {
    std::set<std::string, std::less<>> clean;
    std::set<std::string, std::less<>> changed;
    for (const std::string all = guest_.run({"ls-files", "-z", "-v"}); const std::string_view line : split(all, '\0')) {
      if (line.starts_with("H ")) clean.emplace(line.substr(2));
    }
    const std::string differing =
        guest_.run({"diff", "-z", "--name-only", "--no-renames", "--no-ext-diff", old_head_, "--"});
    for (const std::string_view path : split(differing, '\0')) changed.emplace(path);
    return [clean = std::move(clean), changed = std::move(changed)](std::string_view path, bool is_there) {
      return !changed.contains(path) && (!is_there || clean.contains(path));
    };
  }

  // Git refuses if the sandbox has committed meanwhile.
  void move_head() {
    if (guest_.commit_of("HEAD") != old_head_)
      fail(Fault::conflict, "the sandbox made a commit during the push; pull, and push again");
    for (const std::string& commit : std::set{old_head_, old_tip_}) {
      if (options_.force && !commit.empty()) guest_.run({"update-ref", "refs/berth/replaced/" + commit, commit});
    }
    if (!commit_.empty())
      guest_.run({"update-ref", "-m", "berth git push", "--no-deref", moved_ref(), commit_, old_tip_});
    if (!branch_.empty()) guest_.run({"symbolic-ref", "HEAD", branch_});
    if (commit_.empty()) return;
    guest_.run({"update-ref", last_pushed, commit_});
    guest_.run({"reset", "--quiet"});
  }

  GitPair& pair_;
  HostGit& host_;
  GuestGit& guest_;
  PushOptions options_;
  std::string branch_ = host_.ask({"symbolic-ref", "--quiet", "HEAD"});
  std::string commit_ = host_.commit_of("HEAD");
  std::string old_head_;
  std::string old_tip_;
};

Task<int> git_push(Invocation& call) {
  PushOptions options;
  call.arguments.flag("-f,--force", options.force,
                      "Even over the sandbox's own commits, and its edits to the same files");
  call.arguments.flag("--ignored-history", options.ignored_history, "Even commits with files that .berthignore names");
  add_history_flag(call.arguments, options.rules);
  const auto pair = co_await parse_pair(call, files::host_end);
  options.rules.folder = rule_histories();
  options.baselines = use_baselines(call.client().endpoint(), pair->sandbox);
  co_return GitPush(*pair, std::move(options)).run();
}

// By name: the short id, and the subject.
std::map<std::string, std::string> tips_beneath(HostGit& host, const std::string& prefix) {
  std::map<std::string, std::string> tips;
  const std::string lines =
      host.run({"for-each-ref", "--format=%(refname:lstrip=2) %(objectname:short) %(subject)", prefix});
  for (const std::string_view line : split(lines, '\n')) tips.emplace(cut(line, ' '));
  return tips;
}

Task<int> git_pull(Invocation& call) {
  const auto pair = co_await parse_pair(call, files::guest_end);
  if (!pair->guest_has(".git"))
    fail(Fault::not_found, "{}:{} is not the top folder of a git repository", pair->sandbox.name, pair->folder);
  HostGit& host = pair->host;
  const std::string prefix = fmt::format("refs/remotes/berth/{}/", pair->sandbox.name);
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
              pair->guest.url(),
              "+refs/heads/*:" + prefix + "*"};
  if (pair->guest.ask({"symbolic-ref", "--quiet", "HEAD"}).empty()) fetch.push_back("+HEAD:" + prefix + "DETACHED");
  const auto before = tips_beneath(host, prefix);
  if (const files::GitResult first = host.attempt(fetch); first.status != 0 || !first.err.empty()) {
    // A branch that has become a folder of branches is in the way.
    if (first.err.find("cannot lock ref") != std::string::npos) *std::ranges::find(fetch, "--no-prune") = "--prune";
    host.run(fetch);
  }

  auto after = tips_beneath(host, prefix);
  if (after == before) tell("there are no new commits");
  for (const auto& [name, tip] : before) {
    const std::string id(cut(tip, ' ').first);
    if (after.contains(name) && after[name] == tip) {
      after.erase(name);
    } else if (host.run({"for-each-ref", "--count=1", "--contains", id}).empty()) {
      tell(fmt::format("{0} was at {1}, which is now on no branch; to keep it: git branch NAME {1}", name, id));
    }
  }
  for (const auto& [name, tip] : after) print(printable(fmt::format("{} {}", name, tip)) + "\n");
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
