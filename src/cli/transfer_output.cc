#include "cli/transfer_output.h"

#include <boost/json.hpp>

#include "base/text.h"
#include "base/units.h"
#include "cli/output.h"
#include "cli/terminal.h"
#include "cli/verb.h"

namespace berth {
namespace {

// A folder stands for all that follows it.
std::string path_lines(std::string_view word, const std::vector<std::string>& paths, std::string_view why,
                       size_t most) {
  std::string lines;
  std::string_view folder;
  size_t shown = 0;
  for (const std::string& path : paths) {
    if (most != SIZE_MAX && !folder.empty() && path.starts_with(folder)) continue;
    folder = path.ends_with('/') ? std::string_view(path) : "";
    if (++shown <= most) lines += fmt::format("{:9}{}{}\n", word, printable(path), why);
  }
  return shown > most ? lines + fmt::format("{:9}and {} more; -v lists all\n", word, shown - most) : lines;
}

}  // namespace

ProgressBar::~ProgressBar() {
  if (drawn_) std::ignore = write_all(STDERR_FILENO, "\r\x1b[K");
}

OnProgress ProgressBar::updater() {
  if (::isatty(STDERR_FILENO) == 0) return {};
  return [this](const Progress& progress) {
    if (Clock::now() < next_draw_) return;
    next_draw_ = after(std::chrono::milliseconds(100));
    drawn_ = true;
    const size_t width = own_terminal_size().value_or(TerminalSize{80, 24}).cols;
    std::ignore =
        write_all(STDERR_FILENO, fmt::format("\r{}\x1b[K", format_progress(progress, since(started_), width)));
  };
}

std::string format_progress(const Progress& progress, Duration elapsed, size_t width) {
  constexpr size_t bar_width = 20;
  std::string line = format_size(progress.bytes);
  if (progress.total_bytes > 0) {
    const double done = std::min(static_cast<double>(progress.bytes) / static_cast<double>(progress.total_bytes), 1.0);
    line = fmt::format("[{:{}}] {:3}%  {} of {}", std::string(static_cast<size_t>(done * bar_width), '#'), bar_width,
                       static_cast<int>(done * 100), line, format_size(progress.total_bytes));
  }
  line += fmt::format("  {}/s", format_size(progress.bytes / std::max<std::int64_t>(elapsed.count(), 1) * 1000));
  if (progress.files > 1) line += fmt::format("  {} files", progress.files);
  return line.substr(0, width - 1);
}

int tell_problems(const std::vector<files::Problem>& problems, std::uint64_t failures) {
  std::uint64_t told = 0;
  for (const files::Problem& problem : problems) {
    tell(problem.message);
    told += problem.harmless ? 0 : 1;
  }
  if (failures > told) tell(fmt::format("{} more paths failed", failures - told));
  return failures > 0 ? 1 : 0;
}

std::string name_some(const std::vector<std::string>& paths) {
  constexpr size_t most = 10;
  const std::string first = printable(join(std::span(paths).first(std::min(paths.size(), most)), ", "));
  return paths.size() > most ? fmt::format("{} and {} more", first, paths.size() - most) : first;
}

void tell_kept_back(const SyncReport& report) {
  if (report.kept_back.empty()) return;
  tell(fmt::format("kept back {}, ignored until the rules changed; if that is meant, run once with --unignored",
                   name_some(report.kept_back)));
}

std::string format_sync(const SyncReport& report, Detail detail, bool dry_run) {
  const bool all = detail == Detail::every_path || dry_run;
  const size_t most = all ? SIZE_MAX : 10;
  const bool changes = report.applied || dry_run;
  std::string text;
  if (all && changes)
    text += path_lines("copy", report.copied, "", most) + path_lines("delete", report.removed, "", most);
  if (changes) {
    text += path_lines("kept", report.kept, " (changed only at the destination)", most);
    text += path_lines("kept", report.lingering, " (deleted at the source)", most);
  }
  text += path_lines("conflict", report.conflicts, "", SIZE_MAX);
  if (!changes) return text;
  return text + fmt::format("{} {} ({}), {} {}, {} kept, {} ignored\n", report.copied.size(),
                            dry_run ? "to copy" : "copied", format_size(report.bytes), report.removed.size(),
                            dry_run ? "to delete" : "deleted", report.kept.size() + report.lingering.size(),
                            report.ignored);
}

std::string sync_as_json(const SyncReport& report) {
  const auto texts = [](const std::vector<std::string>& paths) {
    boost::json::array items;
    for (const std::string& path : paths) items.emplace_back(to_valid_utf8(path));
    return items;
  };
  return with_controls_escaped(boost::json::serialize(boost::json::object{{"applied", report.applied},
                                                                          {"copied", texts(report.copied)},
                                                                          {"deleted", texts(report.removed)},
                                                                          {"kept", texts(report.kept)},
                                                                          {"not_deleted", texts(report.lingering)},
                                                                          {"conflicts", texts(report.conflicts)},
                                                                          {"kept_back", texts(report.kept_back)},
                                                                          {"bytes", report.bytes},
                                                                          {"ignored", report.ignored},
                                                                          {"failures", report.failures}})) +
         "\n";
}

}  // namespace berth
