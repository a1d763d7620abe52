#include "transfer/sync.h"

#include <future>

#include "files/operations.h"
#include "files/path.h"
#include "files/record.h"

namespace berth {

using namespace files;

namespace {

End other(End end) { return end == host_end ? guest_end : host_end; }

std::string_view without_slash(std::string_view path) { return path.substr(0, path.find_last_not_of('/') + 1); }

void digest_into(const std::vector<Listed*>& items, Side& side, const std::string& root) {
  if (items.empty()) return;
  std::vector<std::string> paths;
  paths.reserve(items.size());
  for (const Listed* item : items) paths.push_back(item->path);
  for (size_t index = 0; const Digest& digest : side.digest(root, paths)) items[index++]->version.digest = digest;
}

void note_skipped(const Plan::Row& row, End source, const std::array<Location, 2>& roots, SyncReport& report) {
  if (row.kind_at(source) == Kind::ignored || row.kind_at(other(source)) == Kind::ignored) {
    report.ignored += row.kind_at(source) != Kind::absent ? 1 : 0;
    return;
  }
  if (row.kind_at(source) == Kind::absent) return;
  for (const End end : {source, other(source)}) {
    const Kind kind = row.kind_at(end);
    if (kind != Kind::unreadable && kind != Kind::fifo && kind != Kind::special) continue;
    const bool harmless = kind != Kind::unreadable && end == source;
    const std::string_view why = kind == Kind::unreadable ? "cannot be read" : "is a FIFO, a socket or a device";
    report.failures += harmless ? 0 : 1;
    report.problems.push_back({std::string(row.path),
                               fmt::format("{} {}, and is left out", join_path(roots.at(end).path, row.path), why),
                               Fault::failed, harmless});
    return;
  }
}

SyncReport report_on(const Plan& plan, End source, const std::array<Location, 2>& roots) {
  SyncReport report;
  for (const Plan::Row& row : plan.rows()) {
    const Kind kind = row.kind_at(row.kind_at(source) != Kind::absent ? source : other(source));
    const auto add_to = [&](std::vector<std::string>& paths) {
      paths.emplace_back(row.path).append(kind == Kind::folder ? "/" : "");
    };
    switch (row.action) {
      case Action::none: break;
      case Action::copy:
        add_to(report.copied);
        report.bytes += row.sides.at(source)->version.size;
        break;
      case Action::remove: add_to(report.removed); break;
      case Action::keep: add_to(report.kept); break;
      case Action::linger: add_to(report.lingering); break;
      case Action::conflict: add_to(report.conflicts); break;
      case Action::skip: note_skipped(row, source, roots, report);
    }
  }
  return report;
}

}  // namespace

SyncPair::SyncPair(LocalSide& host, const std::string& host_path, RemoteSide& guest, const std::string& guest_path)
    : host_(host), guest_(guest), host_path_(host_path), roots_{host.locate(host_path), guest.locate(guest_path)} {
  for (const Location& root : roots_) {
    if (root.kind != Kind::folder && root.kind != Kind::absent) {
      fail(Fault::invalid, "{} is not a folder; for one file, use berth cp", root.path);
    }
  }
}

Side& SyncPair::side(End end) { return end == host_end ? static_cast<Side&>(host_) : guest_; }

// The guest needs the host's rules, which are known only after the host's scan. They seldom change, so it begins with
// those of the last run.
HostTree SyncPair::list_both(const SyncOptions& options, const Baseline& baseline) {
  const auto scan_guest = [this](const IgnoreSources& sources) {
    return roots_[guest_end].kind == Kind::absent ? Listing() : guest_.scan(roots_[guest_end].path, sources);
  };
  std::future<Listing> early;
  if (!baseline.paths.empty()) early = std::async(scan_guest, std::cref(baseline.rules));

  HostTree tree(host_, roots_[host_end], options.ignore, options.plan.source == guest_end);
  const bool had_rules = early.valid() && tree.rules() == baseline.rules;
  if (early.valid()) listings_[guest_end] = early.get();
  if (!had_rules) listings_[guest_end] = scan_guest(tree.rules());
  // On a push, a guest that lists what the host ignores changes nothing here.
  require_well_formed(listings_[guest_end], options.plan.source == guest_end ? tree.rules() : IgnoreSources{});
  return tree;
}

void SyncPair::find_digests(const Plan& plan) {
  const std::vector<Listed*> theirs = plan.unknown_at(guest_end);
  auto guest = std::async(theirs.empty() ? std::launch::deferred : std::launch::async | std::launch::deferred,
                          [&] { digest_into(theirs, guest_, roots_[guest_end].path); });
  digest_into(plan.unknown_at(host_end), host_, roots_[host_end].path);
  guest.get();
}

std::optional<Plan::Results> SyncPair::apply(Steps steps, const SyncOptions& options, SyncReport& report) {
  const End source = options.plan.source;
  std::vector<std::string> paths;
  paths.reserve(steps.copies.size());
  for (const Step& step : steps.copies) paths.push_back(step.path);

  Location& target = roots_.at(other(source));
  if (target.kind == Kind::absent) side(other(source)).make_root(target.path);
  Plan::Results results;
  const auto sink = side(other(source)).receive_steps(target.path, std::move(steps));
  Receipt receipt = watch_transfer(roots_.at(source).path, *sink, options.on_progress, [&](TreeSink& counted) {
    counted.expect(report.bytes);
    results.sent = side(source).send_paths(roots_.at(source).path, paths, counted);
  });

  // An overlay gives a folder a new birth when it is first written to.
  target.born = side(other(source)).locate(target.path).born;
  report.bytes = receipt.bytes;
  report.failures += receipt.failures;
  for (const Problem& problem : receipt.problems) results.failed.insert(problem.path);
  for (std::vector<std::string>* done : {&report.copied, &report.removed}) {
    std::erase_if(*done, [&](std::string_view path) { return results.failed.contains(without_slash(path)); });
  }
  const bool knows_all_failures = receipt.failures <= receipt.problems.size();
  std::ranges::move(receipt.problems, std::back_inserter(report.problems));
  return knows_all_failures ? std::optional(std::move(results)) : std::nullopt;
}

SyncReport SyncPair::run(const SyncOptions& options, const std::string& baselines) {
  Record file(baselines, roots_[host_end].path, roots_[guest_end].path);
  // The run that this one has waited for may have made them.
  for (const End end : {host_end, guest_end}) {
    if (roots_.at(end).kind == Kind::absent) roots_.at(end) = side(end).locate(roots_.at(end).path);
  }
  return run(options, file.load<Baseline>(), [&](const Baseline& baseline) { file.save(baseline); });
}

SyncReport SyncPair::run(const SyncOptions& options, Baseline baseline, const Save& save) {
  const End source = options.plan.source;
  if (roots_.at(source).kind == Kind::absent) fail(Fault::not_found, "there is no folder {}", roots_.at(source).path);
  if (source == guest_end) require_no_planted_link(host_path_);
  const bool makes_root = roots_.at(other(source)).kind == Kind::absent;
  HostTree tree = list_both(options, baseline);
  std::vector<std::string> kept_back = tree.keep_back(options.history, options.dry_run);
  listings_[host_end] = std::move(tree.listing);
  const auto store = [&](std::vector<Synced> paths) {
    if (save) save({tree.rules(), std::move(paths), {roots_[host_end].born, roots_[guest_end].born}});
  };
  for (const End end : {host_end, guest_end}) {
    if (roots_.at(end).born != baseline.births.at(end) || roots_.at(end).kind == Kind::absent)
      forget_missing(baseline, listings_.at(end));
  }

  Plan plan(listings_[host_end], listings_[guest_end], baseline, options.plan);
  find_digests(plan);
  plan.decide(options.find_expendable ? options.find_expendable() : nullptr);
  SyncReport report = report_on(plan, source, roots_);
  // A pull misses only what the sandbox has.
  std::erase_if(kept_back, [&](std::string_view path) {
    return source == guest_end &&
           !std::ranges::binary_search(listings_[guest_end], without_slash(path), in_tree_order, &Listed::path);
  });
  report.kept_back = std::move(kept_back);
  if (options.dry_run) return report;

  report.applied = report.conflicts.empty() || options.despite_conflicts;
  Steps steps = plan.steps();
  if (report.applied && options.before_steps) options.before_steps(steps);
  // Also with a conflict, since what the two sides agree on now is so whatever comes of that.
  store(plan.baseline(nullptr));
  if (!report.applied || (!makes_root && steps.copies.empty() && steps.removals.empty())) return report;
  if (const auto results = apply(std::move(steps), options, report)) store(plan.baseline(&*results));
  return report;
}

Baseline baseline_of(const std::string& host_path) {
  LocalSide disk;
  require_no_planted_link(host_path);
  const Location root = disk.locate(host_path);
  if (root.kind == Kind::absent) return {};
  IgnoreRules none;
  Listing listing = disk.scan(host_path, none);
  std::vector<Listed*> unsettled;
  for (Listed& item : listing) {
    if (item.version.kind == Kind::file && !item.settled) unsettled.push_back(&item);
  }
  digest_into(unsettled, disk, host_path);
  Baseline baseline{.births = {root.born}};
  for (Listed& item : listing) {
    baseline.paths.push_back(
        {std::move(item.path), item.version, {item.version.mode, item.version.mode}, {item.settled ? item.stamp : 0}});
  }
  return baseline;
}

}  // namespace berth
