#include "cli/job_folders.h"

#include <unordered_map>

#include "base/text.h"
#include "cli/output.h"
#include "cli/sync_records.h"
#include "cli/transfer_output.h"
#include "files/path.h"

namespace berth {
namespace {

// A job must not get an ignored file by rewriting the rule for it, even in a folder that no sync has seen yet.
void note_rules_before(const files::Steps& steps, const std::string& folder) {
  if (std::ranges::none_of(steps.copies, files::is_ignore_file, &files::Step::path) &&
      std::ranges::none_of(steps.removals, files::is_ignore_file, &files::Step::path)) {
    return;
  }
  LocalSide disk;
  HostTree(disk, disk.locate(folder), {}, false).keep_back({rule_histories()}, false);
}

}  // namespace

JobFolders::JobFolders(Arguments& arguments) {
  arguments.option("--in", "DIR[:GUEST]", inputs_, "First push this folder, to /work or to GUEST");
  arguments.option("--out", "GUEST:DIR", outputs_, "Afterwards fetch this folder's content or this file, into DIR");
  add_history_flag(arguments, history_);
}

void JobFolders::prepare() {
  for (const std::string& output : outputs_) {
    const auto [guest, host] = cut(output, ':');
    if (guest.empty() || host.empty()) throw UsageError("--out takes GUEST:DIR, as in /work/dist:dist");
    results_.push_back({std::string(guest), std::string(host), baseline_of(std::string(host))});
  }
}

// They tell a file that the job left alone from one that it changed, should ours be edited meanwhile.
void JobFolders::learn_digests(const files::Baseline& pushed) {
  if (results_.empty()) return;
  std::unordered_map<files::Stamp, files::Digest> digests;
  for (const files::Synced& synced : pushed.paths) digests[synced.stamps[files::host_end]] = synced.version.digest;
  digests.erase(0);
  for (Result& result : results_) {
    for (files::Synced& synced : result.before.paths) {
      if (const auto known = digests.find(synced.stamps[files::host_end]); known != digests.end())
        synced.version.digest = known->second;
    }
  }
}

Task<> JobFolders::push(Client& client, std::string sandbox, std::string user) {
  for (const std::string& input : inputs_) {
    const size_t colon = input.rfind(':');
    const std::string there = colon == std::string::npos || colon + 1 == input.size() ? "." : input.substr(colon + 1);
    const auto guest = co_await client.files(sandbox, user);
    LocalSide host;
    history_.folder = rule_histories();
    // The sandbox is new, so what it has is the image's or an earlier --in's.
    const SyncReport report =
        SyncPair(host, input.substr(0, colon), *guest, there)
            .run({.plan = {.force = true}, .history = history_, .on_progress = ProgressBar().updater()},
                 files::Baseline{}, std::bind_front(&JobFolders::learn_digests, this));
    tell_kept_back(report);
    if (tell_problems(report.problems, report.failures) != 0 || !report.applied) {
      fail(Fault::failed, "not all of {} arrived, so the command was not run", input.substr(0, colon));
    }
  }
}

bool JobFolders::fetch_one(RemoteSide& guest, const Result& result, bool job_failed) {
  SyncOptions options{.plan = {.source = files::guest_end},
                      .ignore = {.gitignore = false, .berthignore = false},
                      .despite_conflicts = true};
  options.before_steps = [&](const files::Steps& steps) { note_rules_before(steps, result.host); };
  const Location source = guest.locate(result.guest);
  if (source.kind == files::Kind::absent && job_failed) {
    tell(fmt::format("the command left no {}", result.guest));
    return true;
  }
  std::string folder = source.path;
  if (source.kind == files::Kind::file) {
    const auto [parent, name] = files::split_path(source.path);
    options.ignore.excludes = {"/*", "!/" + files::literal_pattern(name)};
    folder = std::string(parent) + "/";
  }
  LocalSide host;
  const SyncReport report = [&] {
    ProgressBar bar;
    options.on_progress = bar.updater();
    return SyncPair(host, result.host, guest, folder).run(options, result.before);
  }();
  for (const std::string& path : report.conflicts) {
    tell(fmt::format("{} was changed here meanwhile, or by another --out, and is not overwritten",
                     files::join_path(result.host, path)));
  }
  return tell_problems(report.problems, report.failures) == 0 && report.conflicts.empty();
}

Task<bool> JobFolders::fetch(Client& client, std::string sandbox, std::string user, bool job_failed) const {
  bool complete = true;
  for (const Result& result : results_) {
    try {
      complete &= fetch_one(*co_await client.files(sandbox, user), result, job_failed);
    } catch (const std::exception& error) {
      tell(fmt::format("cannot fetch {}: {}", result.guest, error.what()));
      complete = false;
    }
  }
  co_return complete;
}

}  // namespace berth
