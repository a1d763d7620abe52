#include "files/sender.h"

#include <fcntl.h>

#include <map>

#include "files/crew.h"
#include "files/digest.h"
#include "files/path.h"
#include "files/walk.h"

namespace berth::files {
namespace {

constexpr size_t small_file = size_t{128} << 10;
// Opening a FIFO that took a file's place must not wait.
constexpr int reading = O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC;

// Only this is the source's fault. Whatever the sink throws passes.
struct Unreadable {
  Problem problem;
};

class EntrySender {
 public:
  EntrySender(std::string shown, TreeSink& sink) : shown_(std::move(shown)), sink_(sink) {}

  void keep_hard_links() { keeps_links_ = true; }

  // Absent if it could not be sent.
  Kind send(int folder, const Name& name, const std::string& path, bool follow = false) {
    try {
      entry_ = {.path = path};
      send_or_throw(folder, name, follow);
      sink_.commit();
      return entry_.kind;
    } catch (Unreadable& failure) {
      sink_.report(std::move(failure.problem));
      return Kind::absent;
    }
  }

 private:
  template <class Result>
  Result checked(Result result) const {
    if (result >= 0) return result;
    const int cause = errno;
    const std::system_error error(cause, std::generic_category(), "cannot read " + join_path(shown_, entry_.path));
    throw Unreadable{problem_with(entry_.path, error)};
  }

  void send_or_throw(int folder, const Name& name, bool follow) {
    struct stat status{};
    if (name.type != DT_REG) checked(::fstatat(folder, name.text.c_str(), &status, follow ? 0 : AT_SYMLINK_NOFOLLOW));
    Fd file;
    if (name.type == DT_REG || S_ISREG(status.st_mode)) {
      file = Fd(checked(::openat(folder, name.text.c_str(), reading | (follow ? 0 : O_NOFOLLOW))));
      checked(::fstat(file.get(), &status));
    }
    entry_.kind = kind_of(status);
    entry_.mode = status.st_mode & carried_mode_bits;
    entry_.mtime = status.st_mtim.tv_sec;
    entry_.mtime_ns = status.st_mtim.tv_nsec;
    if (entry_.kind == Kind::special) {
      const std::string message =
          fmt::format("{} is a socket or a device, and is left out", join_path(shown_, entry_.path));
      throw Unreadable{{entry_.path, message, Fault::invalid, !entry_.path.empty()}};
    }
    if (entry_.kind == Kind::file) return send_file(file.get(), status);
    if (entry_.kind == Kind::symlink) {
      entry_.target.resize(checked(::readlinkat(folder, name.text.c_str(), buffer_.data(), buffer_.size())));
      std::copy_n(buffer_.data(), entry_.target.size(), entry_.target.data());
    }
    sink_.begin(entry_);
  }

  void send_file(int file, const struct stat& status) {
    const std::pair identity(status.st_dev, status.st_ino);
    entry_.has_links = keeps_links_ && status.st_nlink > 1;
    if (const auto first = first_names_.find(identity); entry_.has_links && first != first_names_.end()) {
      entry_.kind = Kind::hard_link;
      entry_.target = first->second;
      return sink_.begin(entry_);
    }
    entry_.size = status.st_size;
    // A file in /sys claims one page, and has no blocks.
    const bool sparse = status.st_size > 4096 && status.st_blocks * 512 < status.st_size;
    sparse || entry_.size >= small_file ? send_extents(file, sparse) : send_to_end(file);
    if (entry_.has_links) first_names_[identity] = entry_.path;
  }

  // Files in /proc and /sys do not have the size that they claim.
  void send_to_end(int file) {
    const auto fill = [&](size_t likely_end) {
      size_t size = 0;
      while (const size_t got = checked(::read(file, &buffer_[size], buffer_.size() - size))) {
        size += got;
        if (size == buffer_.size() || size == likely_end) break;
      }
      return size;
    };
    size_t size = entry_.size = fill(entry_.size);
    sink_.begin(entry_);
    for (; size == buffer_.size(); size = fill(0)) sink_.write(buffer_);
    if (size > 0) sink_.write({buffer_.data(), size});
  }

  void send_extents(int file, bool sparse) {
    sink_.begin(entry_);
    const auto size = static_cast<off_t>(entry_.size);
    const auto next = [&](off_t from, int what) {
      const off_t found = ::lseek(file, from, what);
      return found < 0 && errno == ENXIO ? size : std::min(checked(found), size);
    };
    for (off_t at = 0; at < size;) {
      const off_t start = sparse ? next(at, SEEK_DATA) : at;
      const off_t end = sparse ? next(start, SEEK_HOLE) : size;
      if (start > at) sink_.write_hole(start - at);
      checked(::lseek(file, start, SEEK_SET));
      for (at = start; at < end;) {
        const ssize_t moved = checked(splicer_.move(file, end - at, sink_));
        if (moved == 0) {
          throw Unreadable{{entry_.path, fmt::format("{} shrank while it was read", join_path(shown_, entry_.path))}};
        }
        at += moved;
      }
    }
  }

  std::string shown_;
  TreeSink& sink_;
  Entry entry_;
  std::string buffer_ = std::string(small_file, '\0');
  Splicer splicer_;
  bool keeps_links_ = false;
  std::map<std::pair<dev_t, ino_t>, std::string> first_names_;
};

class Measurer final : public Walker {
 public:
  std::uint64_t bytes = 0;

 private:
  bool visit(int folder, const Name& name, const std::string&) override {
    struct stat status{};
    ::fstatat(folder, name.text.c_str(), &status, AT_SYMLINK_NOFOLLOW);
    if (S_ISREG(status.st_mode)) bytes += status.st_size / status.st_nlink;
    return S_ISDIR(status.st_mode);
  }
  void cannot_enter(const std::string&, const std::exception&) override {}
};

class TreeSender final : public Walker {
 public:
  TreeSender(const std::string& root, SendOptions options, TreeSink& sink)
      : root_(root), options_(options), sink_(sink), entries_(root, sink) {
    entries_.keep_hard_links();
    if (options.measure) measure_at_ = after(std::chrono::milliseconds(300));
  }

  void send() {
    struct stat status{};
    check(::fstatat(AT_FDCWD, root_.c_str(), &status, options_.follow_root ? 0 : AT_SYMLINK_NOFOLLOW), "cannot read {}",
          root_);
    if (S_ISDIR(status.st_mode)) folder_ = open_file(root_, O_RDONLY | O_DIRECTORY);
    if (entries_.send(AT_FDCWD, {root_}, "", options_.follow_root) == Kind::folder) walk(folder_.get(), root_);
  }

 private:
  bool visit(int folder, const Name& name, const std::string& path) override {
    const bool is_large = measure_at_ != never && name.type == DT_REG && size_of(folder, name) > 100'000'000;
    if (is_large || Clock::now() > measure_at_) {
      measure_at_ = never;
      Measurer measurer;
      measurer.walk(folder_.get(), root_);
      sink_.expect(measurer.bytes);
    }
    return entries_.send(folder, name, path) == Kind::folder;
  }

  static off_t size_of(int folder, const Name& name) {
    struct stat status{};
    ::fstatat(folder, name.text.c_str(), &status, AT_SYMLINK_NOFOLLOW);
    return status.st_size;
  }

  void cannot_enter(const std::string& path, const std::exception& error) override {
    sink_.report(problem_with(path, error));
  }

  const std::string& root_;
  SendOptions options_;
  TreeSink& sink_;
  EntrySender entries_;
  Fd folder_;
  Time measure_at_ = never;
};

// Finds the version of just those bytes that pass, so it holds even for a file that changes meanwhile.
class VersionSink final : public TreeSink {
 public:
  explicit VersionSink(TreeSink* next) : next_(next) {}

  void begin(const Entry& entry) override {
    digester_.take();
    digester_.add(entry.target);
    version_ = {.kind = entry.kind, .mode = entry.mode, .mtime = in_nanoseconds(entry.mtime, entry.mtime_ns)};
    if (next_ != nullptr) next_->begin(entry);
  }
  void write(std::string_view bytes) override {
    digester_.add(bytes);
    version_.size += bytes.size();
    if (next_ != nullptr) next_->write(bytes);
  }
  void write_hole(std::uint64_t size) override {
    digester_.add_zeros(size);
    version_.size += size;
    if (next_ != nullptr) next_->write_hole(size);
  }
  void commit() override {
    version_.digest = digester_.take();
    if (next_ != nullptr) next_->commit();
  }
  void report(Problem problem) override {
    version_ = {};
    problem.harmless = false;
    if (next_ != nullptr) next_->report(std::move(problem));
  }
  Receipt finish() override { return {}; }

  [[nodiscard]] const Version& version() const { return version_; }

 private:
  TreeSink* next_;
  Digester digester_;
  Version version_;
};

std::vector<Version> read_paths(const std::string& root, std::span<const std::string> paths, TreeSink* next) {
  FolderCursor folders(open_file(root, O_PATH | O_DIRECTORY).get(), root);
  VersionSink sink(next);
  EntrySender entries(root, sink);
  std::vector<Version> versions;
  versions.reserve(paths.size());
  for (const std::string& path : paths) {
    const auto [parent, name] = split_path(path);
    std::shared_ptr<Folder> folder;
    try {
      folder = folders.enter(parent);
    } catch (const std::exception& error) {
      sink.report(problem_with(path, error));
    }
    if (folder) entries.send(folder->fd.get(), {std::string(name)}, path);
    versions.push_back(sink.version());
  }
  return versions;
}

}  // namespace

void send_tree(const std::string& root, SendOptions options, TreeSink& sink) { TreeSender(root, options, sink).send(); }

std::vector<Version> send_paths(const std::string& root, std::span<const std::string> paths, TreeSink& sink) {
  return read_paths(root, paths, &sink);
}

std::vector<Digest> digest_paths(const std::string& root, std::span<const std::string> paths) {
  std::vector<Digest> digests(paths.size());
  const size_t share = std::clamp<size_t>(paths.size() / 8, 16, 1024);
  Crew crew;
  for (size_t first = 0; first < paths.size(); first += share) {
    crew.add([&, first] {
      const auto some = paths.subspan(first, std::min(share, paths.size() - first));
      for (size_t index = first; const Version& version : read_paths(root, some, nullptr)) {
        digests[index++] = version.kind == Kind::file ? version.digest : Digest{};
      }
    });
  }
  crew.wait_for_all();
  return digests;
}

}  // namespace berth::files
