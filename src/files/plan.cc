#include "files/plan.h"

#include <ranges>

#include "files/draft.h"
#include "files/path.h"

namespace berth::files {
namespace {

bool can_sync(Kind kind) {
  return kind == Kind::absent || kind == Kind::file || kind == Kind::folder || kind == Kind::symlink;
}

// A digest that is unknown matches none.
bool same_content(const Version& first, const Version& second) {
  if (first.kind != second.kind || first.kind == Kind::folder) return first.kind == second.kind;
  return first.size == second.size && first.digest == second.digest && first.digest != Digest{};
}

bool has_base_stamp(const Plan::Row& row, End end) {
  const Listed* item = row.sides.at(end);
  return row.kind_at(end) == Kind::file && item->stamp != 0 && item->stamp == row.base->stamps.at(end);
}

bool has_base_content(const Plan::Row& row, End end) {
  return row.base != nullptr && row.sides.at(end) != nullptr &&
         (has_base_stamp(row, end) || same_content(row.sides.at(end)->version, row.base->version));
}

bool has_new_mode(const Plan::Row& row, End end) { return row.sides.at(end)->version.mode != row.base->modes.at(end); }

bool has_changed(const Plan::Row& row, End end) {
  if (row.base == nullptr) return row.sides.at(end) != nullptr;
  return !has_base_content(row, end) || (row.kind_at(end) == Kind::file && has_new_mode(row, end));
}

Stamp stamp_at(const Plan::Row& row, End end) { return row.sides.at(end) != nullptr ? row.sides.at(end)->stamp : 0; }
Stamp lasting_stamp(const Listed& item) { return item.settled && item.version.kind == Kind::file ? item.stamp : 0; }

// What a power cut leaves of a file that was written just before: its first pages, under its old time.
bool looks_torn(const Version& now, const Version& base) {
  return now.kind == Kind::file && now.mtime == base.mtime && now.size < base.size && now.size % 4096 == 0;
}

}  // namespace

Plan::Plan(Listing& host, Listing& guest, const Baseline& baseline, PlanOptions options)
    : options_(options), source_(options.source), target_(options.source == host_end ? guest_end : host_end) {
  line_up(host, guest, baseline);
  std::vector<Row*> above;
  for (Row& row : rows_) {
    while (!above.empty() && !is_beneath(row.path, above.back()->path)) above.pop_back();
    if (!above.empty()) row.parent = above.back();
    above.push_back(&row);
    const bool beneath_skipped = row.parent != nullptr && row.parent->action == Action::skip;
    if (beneath_skipped || !can_sync(row.kind_at(host_end)) || !can_sync(row.kind_at(guest_end))) {
      row.action = Action::skip;
    } else if (row.base != nullptr) {
      consult_baseline(row);
    }
  }
}

void Plan::line_up(Listing& host, Listing& guest, const Baseline& baseline) {
  rows_.reserve(std::max({host.size(), guest.size(), baseline.paths.size()}));
  std::span<Listed> hosts(host);
  std::span<Listed> guests(guest);
  std::span<const Synced> bases(baseline.paths);
  while (!hosts.empty() || !guests.empty() || !bases.empty()) {
    std::string_view path;
    const auto consider = [&](const auto& rest) {
      if (rest.empty() || rest[0].path == path) return;
      if (path.empty() || in_tree_order(rest[0].path, path)) path = rest[0].path;
    };
    const auto take = [&](auto& rest) {
      auto* first = !rest.empty() && rest[0].path == path ? rest.data() : nullptr;
      if (first != nullptr) rest = rest.subspan(1);
      return first;
    };
    consider(hosts);
    consider(guests);
    consider(bases);
    rows_.push_back({path, {take(hosts), take(guests)}, take(bases)});
  }
}

void Plan::consult_baseline(Row& row) const {
  const Synced& base = *row.base;
  for (const End end : {host_end, guest_end}) {
    if (has_base_stamp(row, end)) row.sides.at(end)->version.digest = base.version.digest;
  }
  // Without a baseline, any difference is a conflict.
  if (base.in_doubt && stamp_at(row, base.doubted_side) != base.stamp_before) row.base = nullptr;
  const Listed* from = row.sides.at(source_);
  if (from != nullptr && base.stamps.at(source_) == 0 && looks_torn(from->version, base.version)) row.base = nullptr;
}

std::vector<Listed*> Plan::unknown_at(End end) const {
  std::vector<Listed*> unknown;
  for (const Row& row : rows_) {
    Listed* item = row.sides.at(end);
    if (row.action == Action::skip || row.kind_at(end) != Kind::file || item->version.digest != Digest{}) continue;
    const auto may_equal = [&](const auto* other) {
      return other != nullptr && other->version.kind == Kind::file && other->version.size == item->version.size;
    };
    const bool may_equal_base = may_equal(row.base) && row.base->version.digest != Digest{};
    if (may_equal_base || may_equal(row.sides.at(1 - end))) unknown.push_back(item);
  }
  return unknown;
}

Action Plan::compare_modes(const Row& row) const {
  const Version& from = row.sides.at(source_)->version;
  const Version& to = row.sides.at(target_)->version;
  if (from.mode == to.mode || from.kind == Kind::symlink) return Action::none;
  if (row.base == nullptr || row.base->version.kind != from.kind) {
    return from.kind == Kind::file && ((from.mode ^ to.mode) & S_IXUSR) != 0 ? Action::conflict : Action::none;
  }
  if (!has_new_mode(row, source_)) return has_new_mode(row, target_) ? Action::keep : Action::none;
  return has_new_mode(row, target_) && from.kind == Kind::file ? Action::conflict : Action::copy;
}

Action Plan::compare(const Row& row) const {
  const Listed* from = row.sides.at(source_);
  const Listed* to = row.sides.at(target_);
  if (from == nullptr) {
    if (to == nullptr) return Action::none;
    return has_changed(row, target_) ? Action::keep : Action::linger;
  }
  if (to != nullptr && same_content(from->version, to->version)) return compare_modes(row);
  if (!has_changed(row, source_)) return Action::keep;
  return has_changed(row, target_) ? Action::conflict : Action::copy;
}

void Plan::decide_alone(Row& row, const IsExpendable& is_expendable) const {
  if (row.action == Action::skip) return;
  row.action = compare(row);
  const bool differs = row.action == Action::keep || row.action == Action::conflict;
  if (differs && is_expendable && is_expendable(row.path, row.kind_at(target_) != Kind::absent)) {
    row.action = row.kind_at(source_) != Kind::absent ? Action::copy : Action::linger;
  }
  const bool restores = row.action == Action::keep && row.kind_at(target_) == Kind::absent;
  if (options_.force && (row.action == Action::conflict || restores)) row.action = Action::copy;
  if (row.parent != nullptr && row.parent->cleared) {
    row.cleared = true;
    if (row.action == Action::linger || (options_.force && row.action == Action::keep)) row.action = Action::remove;
  } else {
    row.cleared = row.action == Action::copy && row.kind_at(target_) == Kind::folder && must_remove_first(row);
    if (row.action == Action::linger && options_.remove) row.action = Action::remove;
  }
}

// All that is beneath the row has had its turn.
void Plan::decide_with_content(Row& row) const {
  if (row.occupied && row.action == Action::remove) row.action = Action::linger;
  if (row.occupied && row.action == Action::copy && row.cleared) row.action = Action::conflict;
  Row* parent = row.parent;
  if (parent == nullptr) return;
  parent->occupied |= row.kind_at(target_) != Kind::absent && row.action != Action::remove;
  if (row.action == Action::copy && parent->action == Action::keep && parent->kind_at(target_) != Kind::folder) {
    parent->action = options_.force || parent->kind_at(target_) == Kind::absent ? Action::copy : Action::conflict;
  }
}

void Plan::decide(const IsExpendable& is_expendable) {
  for (Row& row : rows_) decide_alone(row, is_expendable);
  for (Row& row : rows_ | std::views::reverse) decide_with_content(row);
  for (Row& row : rows_) {
    const Action above = row.parent != nullptr ? row.parent->action : Action::none;
    if (above == Action::conflict || above == Action::skip) row.action = Action::skip;
  }
}

// A rename can put a file or a symlink over another, but not over a folder, nor a folder over those.
bool Plan::must_remove_first(const Row& row) const {
  return row.kind_at(target_) != Kind::absent &&
         (row.kind_at(target_) == Kind::folder) != (row.kind_at(source_) == Kind::folder);
}

Steps Plan::steps() const {
  Steps steps;
  for (const Row& row : rows_) {
    const bool is_litter = row.kind_at(target_) == Kind::reserved &&
                           split_path(row.path).second.starts_with(draft_prefix) && stamp_at(row, target_) != 0;
    const bool removes =
        is_litter || row.action == Action::remove || (row.action == Action::copy && must_remove_first(row));
    if (removes) steps.removals.push_back({std::string(row.path), row.kind_at(target_), stamp_at(row, target_)});
    if (row.action == Action::copy) {
      steps.copies.push_back({std::string(row.path), row.kind_at(source_), removes ? 0 : stamp_at(row, target_)});
    }
  }
  std::ranges::reverse(steps.removals);
  return steps;
}

std::optional<Synced> Plan::without_step(const Row& row) const {
  const auto& [host, guest] = row.sides;
  if (row.action == Action::none) {
    if (host == nullptr) return std::nullopt;
    Synced synced{host->path,
                  host->version,
                  {host->version.mode, guest->version.mode},
                  {lasting_stamp(*host), lasting_stamp(*guest)}};
    if (synced.version.kind == Kind::folder) synced.version.mtime = 0;
    return synced;
  }
  if (row.base == nullptr) return std::nullopt;
  Synced synced = *row.base;
  if (row.action == Action::skip) return synced;
  synced.in_doubt = false;
  for (const End end : {host_end, guest_end}) {
    if (has_base_content(row, end)) synced.stamps.at(end) = lasting_stamp(*row.sides.at(end));
  }
  return synced;
}

std::vector<Synced> Plan::baseline(const Results* results) const {
  std::vector<Synced> paths;
  paths.reserve(rows_.size());
  size_t copies = 0;
  for (const Row& row : rows_) {
    const bool is_step = row.action == Action::copy || row.action == Action::remove;
    const bool made = is_step && results != nullptr && !results->failed.contains(row.path);
    const size_t copy = row.action == Action::copy ? copies++ : 0;
    if (made && row.action == Action::copy && results->sent.at(copy).kind == row.kind_at(source_)) {
      const Version& sent = results->sent[copy];
      Synced& synced = paths.emplace_back(std::string(row.path), sent, std::array{sent.mode, sent.mode});
      synced.stamps.at(source_) = lasting_stamp(*row.sides.at(source_));
    } else if (auto synced = made && row.action == Action::remove ? std::nullopt : without_step(row)) {
      // A step that was refused because the destination had changed leaves doubt too, which is on the safe side.
      if (is_step) {
        synced->in_doubt = true;
        synced->doubted_side = target_;
        synced->stamp_before = stamp_at(row, target_);
      }
      paths.push_back(std::move(*synced));
    }
  }
  return paths;
}

}  // namespace berth::files
