#include "daemon/activity.h"

#include <fcntl.h>

#include <cstdio>
#include <map>
#include <ranges>

#include "base/error.h"
#include "base/file.h"
#include "base/log.h"
#include "base/text.h"

namespace berth {
namespace {

// With each byte of its texts spelled out.
constexpr size_t longest_line = size_t{16} << 10;

// Short, safe to show, and without what looks like a token that somebody gave in the wrong place.
std::string tamed(std::string_view given) {
  constexpr size_t token_digits = 32;
  constexpr std::string_view digits = "0123456789abcdef";
  std::string text(given.substr(0, Activity::longest_text));
  for (size_t at = 0; (at = text.find_first_of(digits, at)) != std::string::npos;) {
    const size_t length = std::min(text.find_first_not_of(digits, at), text.size()) - at;
    if (length >= token_digits) text.replace(at, length, "***");
    at += length >= token_digits ? 0 : length;
  }
  return printable(to_valid_utf8(text));
}

std::optional<ActivityEntry> parse_line(std::string_view line) try {
  return from_json<ActivityEntry>(line);
} catch (const Error&) {
  return std::nullopt;  // A full disk or a crash cut it short.
}

}  // namespace

Activity::Activity(const std::string& folder)
    : deeds_{folder + "/deeds.v1.jsonl"}, refusals_{folder + "/refusals.v1.jsonl"} {
  make_folder(folder, 0700);
  for (const ActivityEntry& newest : read(1, 0)) last_id_ = parse_number<std::uint64_t>(newest.id).value_or(0);
}

void Activity::Journal::append(std::string line) {
  if (!file) {
    file = open_file(path, O_WRONLY | O_CREAT | O_APPEND);
    size = check(::lseek(file.get(), 0, SEEK_END), "cannot use {}", path);
    if (size > 0 && read_file_tail(path, 1) != "\n") line.insert(0, "\n");
  }
  if (const int cause = write_all(file.get(), line))
    fail(Fault::failed, "cannot write {}: {}", path, describe_errno(cause));
  size += line.size();
  if (size < largest_file) return;
  file = Fd();
  check(std::rename(path.c_str(), (path + ".1").c_str()), "cannot rename {}", path);
}

void Activity::record(ActivityEntry entry, Kind kind) {
  const std::int64_t now = unix_ms();
  last_id_ = std::max<std::uint64_t>(last_id_ + 1, now * 1000);
  entry.id = std::to_string(last_id_);
  entry.t = rfc3339_millis(now);
  for (auto* text : {&entry.target, &entry.source, &entry.detail}) {
    *text = text->value_or("").empty() ? std::nullopt : std::optional(tamed(**text));
  }
  entry.method = tamed(entry.method);
  entry.path = tamed(entry.path);
  entry.summary = fmt::format("{}{}: {}", entry.actor, kind == Kind::refusal ? " was refused" : "", entry.action);
  if (entry.target) entry.summary += " " + *entry.target;

  Journal& journal = kind == Kind::deed ? deeds_ : refusals_;
  try {
    journal.append(to_json(entry) + "\n");
    journal.failing = false;
  } catch (const std::exception& error) {
    journal.file = Fd();
    if (!std::exchange(journal.failing, true)) log::error("cannot record activity", {{"error", error.what()}});
  }
}

std::vector<ActivityEntry> Activity::read(size_t limit, std::uint64_t after_id) const {
  // By id, since a file that is renamed meanwhile is read twice.
  std::map<std::uint64_t, ActivityEntry, std::greater<>> found;
  for (const std::string& path : {deeds_.path, deeds_.path + ".1", refusals_.path, refusals_.path + ".1"}) {
    const std::string text = read_file_tail(path, (limit + 1) * longest_line);
    const auto lines = split(text, '\n');
    for (size_t taken = 0; const std::string_view line : std::views::reverse(lines)) {
      auto entry = parse_line(line);
      if (!entry) continue;
      const std::uint64_t id = parse_number<std::uint64_t>(entry->id).value_or(0);
      if (id <= after_id || taken++ == limit) break;
      found.emplace(id, std::move(*entry));
    }
  }
  std::vector<ActivityEntry> entries;
  for (auto& [id, entry] : found) {
    if (entries.size() < limit) entries.push_back(std::move(entry));
  }
  return entries;
}

}  // namespace berth
