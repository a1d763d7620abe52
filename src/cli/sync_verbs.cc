// berth sync.

#include "cli/guest_path.h"
#include "cli/output.h"
#include "cli/sync_records.h"
#include "cli/transfer_output.h"

namespace berth {
namespace {

class SyncVerb {
 public:
  SyncVerb(Invocation& call, files::End source) : call_(call), folders_(call.arguments, source) {
    Arguments& arguments = call.arguments;
    bool no_gitignore = false;
    options_.plan.source = source;
    arguments.flag("--delete", options_.plan.remove,
                   "Delete what the source has deleted, unless the destination changed it");
    arguments.flag("-f,--force", options_.plan.force,
                   "Let the source win each conflict, and restore what the destination deleted");
    arguments.flag("-n,--dry-run", options_.dry_run, "Print the plan, and change nothing");
    arguments.option("--exclude", "PATTERN", options_.ignore.excludes, "Also ignore this, written as in .gitignore");
    arguments.flag("--no-gitignore", no_gitignore, "Also sync what git ignores");
    add_history_flag(arguments, options_.history);
    arguments.flag("--watch", watch_, "Go on, and sync each change");
    arguments.flag("-v,--verbose", verbose_, "List every path");
    arguments.option("-u,--user", "USER[:GROUP]", user_, file_user_help);
    call.takes_json();
    arguments.parse();
    options_.ignore.gitignore = !no_gitignore;
    if (watch_ && options_.dry_run) throw UsageError("give --watch or --dry-run, but not both");
  }

  Task<int> run() {
    sandbox_ = co_await sandbox_of(call_, folders_.guest());
    co_await connect(Endpoint::Start::yes);
    options_.history.folder = rule_histories();
    if (!watch_) co_return sync_once();
    if (options_.plan.source == files::host_end) host_.start_watching();
    host_.start_watching_rules();
    co_await follow();
    co_return 0;
  }

 private:
  Task<> connect(Endpoint::Start start) {
    guest_ = co_await call_.client().files(sandbox_.id, user_.value_or(""), start);
    if (watch_ && options_.plan.source == files::guest_end) guest_->start_watching();
  }

  int sync_once() {
    const SyncReport report = [&] {
      ProgressBar bar;
      options_.on_progress = bar.updater();
      return SyncPair(host_, folders_.host(), *guest_, folders_.guest().path)
          .run(options_, use_baselines(call_.client().endpoint(), sandbox_));
    }();
    options_.history.forget = false;  // It is not meant for what the rules do later.
    if (std::exchange(kept_back_, report.kept_back) != report.kept_back) tell_kept_back(report);
    const bool has_news =
        !report.copied.empty() || !report.removed.empty() || report.failures > 0 || report.conflicts != conflicts_;
    const bool stays_blocked = !report.conflicts.empty() && report.conflicts == conflicts_;
    if (std::exchange(has_run_, true) && (!has_news || stays_blocked)) return 0;
    conflicts_ = report.conflicts;
    print(call_.json() ? sync_as_json(report)
                       : format_sync(report, verbose_ ? Detail::every_path : Detail::usual, options_.dry_run));
    const int status = tell_problems(report.problems, report.failures);
    if (report.conflicts.empty()) return status;
    tell(fmt::format(
        "{} in conflict, so nothing {} changed; make the two sides alike there, or let the source win with --force",
        report.conflicts.size() == 1 ? "1 path is" : fmt::format("{} paths are", report.conflicts.size()),
        options_.dry_run ? "would be" : "was"));
    return 3;
  }

  // Until a failure that dialling again does not mend.
  Task<> follow() {
    while (true) {
      try {
        if (!guest_) co_await connect(Endpoint::Start::if_crashed);
        sync_once();
        // A conflict can be settled on the side that is not watched.
        Side& source = options_.plan.source == files::host_end ? static_cast<Side&>(host_) : *guest_;
        for (const Time retry = after(std::chrono::seconds(10)); conflicts_.empty() || Clock::now() < retry;) {
          if (host_.has_changed() || source.await_change()) break;
        }
        continue;
      } catch (const Error& error) {
        const bool is_away = !guest_ && (error.fault() == Fault::unavailable || error.fault() == Fault::conflict);
        if (!is_away && error.fault() != Fault::disconnected) throw;
        if (guest_) tell("the connection was lost; waiting for the sandbox");
      }
      guest_ = nullptr;
      co_await sleep_for(std::chrono::milliseconds(200));
    }
  }

  Invocation& call_;
  FolderPair folders_;
  SyncOptions options_;
  std::optional<std::string> user_;
  bool watch_ = false;
  bool verbose_ = false;
  Instance sandbox_;
  LocalSide host_;
  std::unique_ptr<RemoteSide> guest_;
  bool has_run_ = false;
  std::vector<std::string> conflicts_;
  std::vector<std::string> kept_back_;
};

template <files::End source>
Task<int> sync_folders(Invocation& call) {
  co_return co_await SyncVerb(call, source).run();
}

}  // namespace

std::vector<Verb> sync_verbs() {
  return {
      {"sync push", "Bring a folder's changes into a sandbox", "berth sync push . web:/work --delete",
       sync_folders<files::host_end>},
      {"sync pull", "Bring a sandbox's changes home", "berth sync pull web:/work . --dry-run",
       sync_folders<files::guest_end>},
  };
}

}  // namespace berth
