#include "cli/job_folders.h"

#include "base/text.h"
#include "cli/output.h"
#include "cli/transfer_output.h"
#include "files/path.h"

namespace berth {

JobFolders::JobFolders(Arguments& arguments) {
  arguments.option("--in", "DIR[:GUEST]", inputs_, "First push this folder, to /work or to GUEST");
  arguments.option("--out", "GUEST:DIR", outputs_, "Afterwards fetch this folder's content or this file, into DIR");
}

void JobFolders::prepare() {
  for (const std::string& output : outputs_) {
    const auto [guest, host] = cut(output, ':');
    if (guest.empty() || host.empty()) throw UsageError("--out takes GUEST:DIR, as in /work/dist:dist");
    results_.push_back({std::string(guest), std::string(host), baseline_of(std::string(host))});
  }
}

Task<> JobFolders::push(Client& client, std::string sandbox, std::string user) const {
  for (const std::string& input : inputs_) {
    const size_t colon = input.rfind(':');
    const std::string there = colon == std::string::npos || colon + 1 == input.size() ? "." : input.substr(colon + 1);
    const auto guest = co_await client.files(sandbox, user);
    LocalSide host;
    // The sandbox is new, so what it has is the image's or an earlier --in's.
    const SyncReport report =
        SyncPair(host, input.substr(0, colon), *guest, there)
            .run({.plan = {.force = true}, .on_progress = ProgressBar().updater()}, files::Baseline{});
    if (tell_problems(report.problems, report.failures) != 0 || !report.applied) {
      fail(Fault::failed, "not all of {} arrived, so the command was not run", input.substr(0, colon));
    }
  }
}

bool JobFolders::fetch_one(RemoteSide& guest, const Result& result, bool job_failed) {
  SyncOptions options{.plan = {.source = files::guest_end},
                      .ignore = {.gitignore = false, .berthignore = false},
                      .despite_conflicts = true};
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
