#include "files/extractor.h"

#include <fcntl.h>

#include <algorithm>

#include "files/path.h"

namespace berth::files {
namespace {

// Files up to this size are gathered in memory, and written in batches on other threads.
constexpr size_t largest_batched = size_t{128} << 10;
constexpr size_t most_in_batch = 64;
constexpr size_t largest_batch = size_t{1} << 20;

// Gives the mode that it had, if that had to change.
std::optional<mode_t> make_writable(int folder) {
  struct stat status{};
  if (::fstat(folder, &status) < 0 || (status.st_mode & S_IRWXU) == S_IRWXU) return std::nullopt;
  const mode_t mode = status.st_mode & ALLPERMS;
  return ::fchmodat(folder, ".", mode | S_IRWXU, 0) == 0 ? std::optional(mode) : std::nullopt;
}

void check_written(int cause, const Place& place) {
  if (cause != 0) throw std::system_error(cause, std::generic_category(), "cannot write " + place.shown);
}

}  // namespace

Extractor::Extractor(int folder, std::string shown, Options options)
    : options_(std::move(options)), folders_(folder, shown), link_targets_(folder, shown) {
  if (!options_.steps) return;
  for (const Step& step : options_.steps->removals) {
    attempt(step.path, [&] { remove_from(step.kind, prepare({.path = step.path}, step.replaces).place); });
  }
}

void Extractor::note(Problem problem) {
  constexpr size_t longest_message = 1000;
  // The cause is at the end.
  if (problem.message.size() > longest_message) {
    problem.message.replace(longest_message / 2, problem.message.size() - longest_message, "...");
  }
  const std::scoped_lock lock(receipt_mutex_);
  if (!problem.harmless) ++receipt_.failures;
  if (receipt_.problems.size() < Receipt::most_problems) receipt_.problems.push_back(std::move(problem));
}

bool Extractor::attempt(const std::string& path, const std::function<void()>& step) {
  try {
    step();
    return true;
  } catch (const std::exception& error) {
    if (fault_of_file_error(error) == Fault::too_large) throw;
    note(problem_with(path, error));
    return false;
  }
}

void Extractor::attempt_current(const std::function<void()>& step) {
  if (!current_ || attempt(current_->entry.path, step)) return;
  draft_.reset();
  current_.reset();
}

std::optional<Stamp> Extractor::stamp_for(const Entry& entry) const {
  if (!options_.steps) return std::nullopt;
  const std::vector<Step>& copies = options_.steps->copies;
  const auto step = std::ranges::lower_bound(copies, entry.path, in_tree_order, &Step::path);
  if (step == copies.end() || step->path != entry.path || step->kind != entry.kind) {
    fail(Fault::conflict, "the source of {} changed during the sync", folders_.show(entry.path));
  }
  return step->replaces;
}

Extractor::Arrival Extractor::prepare(const Entry& entry, std::optional<Stamp> replaces) {
  if (!is_tree_path(entry.path) || entry.target.find('\0') != std::string::npos) {
    fail(Fault::invalid, "\"{}\" is not a path within the destination", entry.path.substr(0, longest_path));
  }
  const std::string path = join_path(options_.name, entry.path);
  const std::string shown = folders_.show(path);
  if (entry.path.empty() && entry.kind != Kind::folder && (entry.kind != Kind::file || path.empty())) {
    fail(Fault::invalid, "cannot replace {} with that kind of file", shown);
  }
  const auto [parent, name] = split_path(path);
  const auto make = [&](int folder, const std::string& missing) {
    if (options_.is_archive) place_folder(0755, {folder, missing, shown, options_.owner});
  };
  std::shared_ptr<Folder> folder = folders_.enter(parent, make);
  // A sync has no entry for a folder that has not changed.
  if (options_.steps && !folder->on_leave) {
    const auto mode = make_writable(folder->fd.get());
    folder->on_leave = [mode](int opened) {
      if (mode) std::ignore = ::fchmodat(opened, ".", *mode, 0);
    };
  }
  const int fd = folder->fd.get();
  return {entry, std::move(folder), {fd, std::string(name), shown, options_.owner, replaces}};
}

void Extractor::begin(const Entry& entry) {
  draft_.reset();
  current_.reset();
  attempt(entry.path, [&] { current_ = prepare(entry, stamp_for(entry)); });
}

int Extractor::open_draft() {
  if (!draft_) {
    draft_.emplace(current_->place.folder, current_->entry.mode & ACCESSPERMS, current_->place.shown);
    check_written(write_all(draft_->fd(), std::exchange(current_->content, {})), current_->place);
  }
  return draft_->fd();
}

void Extractor::write(std::string_view bytes) {
  receipt_.bytes += bytes.size();
  if (current_ && !draft_ && current_->content.size() + bytes.size() <= largest_batched) {
    current_->content += bytes;
  } else {
    attempt_current([&] { check_written(write_all(open_draft(), bytes), current_->place); });
  }
}

void Extractor::write_from(int pipe, size_t size) {
  receipt_.bytes += size;
  attempt_current([&] { check_written(drain_pipe(pipe, open_draft(), size), current_->place); });
  TreeSink::write_from(pipe, size);  // What a failure has left there.
}

void Extractor::write_hole(std::uint64_t size) {
  attempt_current([&] {
    const int file = open_draft();
    const off_t end = ::lseek(file, static_cast<off_t>(std::min<std::uint64_t>(size, INT64_MAX)), SEEK_CUR);
    check(end < 0 ? -1 : ::ftruncate(file, end), "cannot write {}", current_->place.shown);
  });
}

void Extractor::commit() {
  if (!current_) return;
  const Entry& entry = current_->entry;
  if (entry.kind == Kind::file && !draft_ && !entry.has_links && !options_.is_archive) {
    batch_bytes_ += current_->content.size();
    batch_.push_back(std::move(*current_));
    if (batch_.size() >= most_in_batch || batch_bytes_ >= largest_batch) hand_over_batch();
  } else {
    attempt_current([&] { put_in_place(*current_); });
  }
  draft_.reset();
  current_.reset();
}

void Extractor::put_in_place(Arrival& arrival) {
  const Entry& entry = arrival.entry;
  if (entry.kind == Kind::folder) return open_folder(arrival);
  if (entry.kind == Kind::file) {
    open_draft();
    place_file(*draft_, entry, arrival.place);
    if (entry.has_links) linkable_.insert(entry.path);
  } else if (entry.kind == Kind::symlink || entry.kind == Kind::fifo) {
    place_link_or_fifo(entry, arrival.place);
  } else if (entry.kind == Kind::hard_link) {
    // A link to a file that was here before would give its content a name that the sender chose.
    if (options_.is_archive ? !is_tree_path(entry.target) : !linkable_.contains(entry.target)) {
      fail(Fault::invalid, "cannot link {}: its other name did not arrive", arrival.place.shown);
    }
    const std::string target = join_path(options_.name, entry.target);
    const auto [folder, name] = split_path(target);
    place_hard_link(link_targets_.enter(folder)->fd.get(), std::string(name), arrival.place);
  } else {
    fail(Fault::invalid, "cannot make {}: it is of an unknown kind", arrival.place.shown);
  }
  ++files_;
}

void Extractor::open_folder(const Arrival& arrival) {
  const Entry& entry = arrival.entry;
  if (!arrival.place.name.empty()) place_folder(entry.mode, arrival.place);
  const std::shared_ptr<Folder> folder = folders_.enter(join_path(options_.name, entry.path));
  make_writable(folder->fd.get());
  folder->on_leave = [this, entry, shown = arrival.place.shown](int fd) {
    try {
      close_folder(fd, entry, shown);
    } catch (const std::exception& error) {
      note(problem_with(entry.path, error));
    }
  };
}

void Extractor::write_small_file(const Arrival& arrival) {
  attempt(arrival.entry.path, [&] {
    Draft draft(arrival.place.folder, arrival.entry.mode & ACCESSPERMS, arrival.place.shown);
    check_written(write_all(draft.fd(), arrival.content), arrival.place);
    place_file(draft, arrival.entry, arrival.place);
    ++files_;
  });
}

void Extractor::hand_over_batch() {
  batch_bytes_ = 0;
  crew_.add([this, batch = std::exchange(batch_, {})] {
    for (const Arrival& arrival : batch) write_small_file(arrival);
  });
}

void Extractor::report(Problem problem) {
  draft_.reset();
  current_.reset();
  note(std::move(problem));
}

Receipt Extractor::finish() {
  if (current_) fail(Fault::failed, "{} did not arrive whole", current_->place.shown);
  for (const Arrival& arrival : std::exchange(batch_, {})) write_small_file(arrival);
  crew_.wait_for_all();
  folders_.leave_all();
  receipt_.files = files_;
  return std::move(receipt_);
}

}  // namespace berth::files
