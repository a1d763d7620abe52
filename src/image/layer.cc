#include "image/layer.h"

#include <fcntl.h>
#include <sys/xattr.h>

#include <filesystem>
#include <map>
#include <set>

#include "files/folder.h"
#include "files/path.h"
#include "files/tar.h"

namespace berth {
namespace {

using files::Kind;

constexpr std::string_view whiteout_prefix = ".wh.";
constexpr std::string_view opaque_name = ".wh..wh..opq";

std::string by_descriptor(int folder, const std::string& name) {
  return fmt::format("/proc/self/fd/{}/{}", folder, name);
}

class LayerWriter final : public files::TreeSink {
 public:
  LayerWriter(const std::string& root, std::uint32_t last_id)
      : root_(open_file(root, O_PATH | O_DIRECTORY)), last_id_(last_id) {}

  void apply(files::TarReader& tar, const files::TarEntry& item) {
    const auto [parent, last] = files::split_path(item.entry.path);
    name_ = last.empty() ? "." : last;
    if (last.starts_with(whiteout_prefix)) return white_out(std::string(parent));
    // AUFS kept its own books in such folders.
    if (item.entry.kind == Kind::special || parent.starts_with(whiteout_prefix)) return;
    enter(std::string(parent));
    tar.pass_to(*this, item.entry);
    made_.insert(item.entry.path);
    if (item.entry.kind != Kind::hard_link) set_attributes(item);
  }

  // What came into a folder has changed its time.
  files::Receipt finish() override {
    for (const auto& [path, folder] : folders_) {
      const Fd opened = files::open_in_root(root_.get(), folder.path, O_PATH | O_DIRECTORY);
      ::utimensat(opened.get(), ".", times_of(folder).data(), 0);
    }
    return {};
  }

 private:
  static std::array<timespec, 2> times_of(const files::Entry& entry) {
    const timespec time{entry.mtime, entry.mtime == 0 ? 0 : entry.mtime_ns};
    return {time, time};
  }

  template <class Result>
  Result checked(Result result) const {
    return check(result, "cannot make /{}", files::join_path(parent_path_, name_));
  }

  void enter(const std::string& path) {
    if (parent_ && path == parent_path_) return;
    parent_path_ = path;
    parent_ = files::open_in_root(root_.get(), "", O_PATH);
    for (size_t end = 0; end < path.size();) {
      const size_t start = end == 0 ? 0 : end + 1;
      end = std::min(path.find('/', start), path.size());
      const std::string way = path.substr(0, end);
      if (made_.insert(way).second) ::mkdirat(parent_.get(), way.substr(start).c_str(), 0755);
      parent_ = files::open_in_root(root_.get(), way, O_PATH | O_DIRECTORY);
      if (!parent_) fail(Fault::invalid, "/{} leads to no folder within the image", way);
    }
  }

  // A whiteout hides what lower layers have, and never what its own has.
  void white_out(const std::string& parent) {
    const std::string hidden = name_.substr(whiteout_prefix.size());
    if (hidden.empty() || hidden == "." || hidden == "..") fail(Fault::invalid, "{} is not a whiteout", name_);
    parent_ = Fd();
    const Fd folder = files::open_in_root(root_.get(), parent, O_RDONLY | O_DIRECTORY);
    if (folder) name_ == opaque_name ? hide_all_in(folder.get(), parent) : hide(folder.get(), parent, hidden);
  }

  void hide(int folder, const std::string& parent, const std::string& name) {
    const std::string path = files::join_path(parent, name);
    if (!made_.contains(path)) {
      std::filesystem::remove_all(by_descriptor(folder, name));
    } else if (const Fd within = files::open_beneath(folder, name, O_RDONLY | O_DIRECTORY)) {
      hide_all_in(within.get(), path);
    }
  }

  void hide_all_in(int folder, const std::string& path) {
    for (const files::Name& name : files::names_in(folder, path)) hide(folder, path, name.text);
  }

  int create(const files::Entry& entry) {
    const int parent = parent_.get();
    if (entry.kind == Kind::folder) return ::mkdirat(parent, name_.c_str(), 0700);
    if (entry.kind == Kind::symlink) return ::symlinkat(entry.target.c_str(), parent, name_.c_str());
    if (entry.kind == Kind::fifo) return ::mkfifoat(parent, name_.c_str(), 0600);
    if (entry.kind == Kind::hard_link) {
      const auto [folder, name] = files::split_path(entry.target);
      const Fd other = files::open_in_root(root_.get(), std::string(folder), O_PATH | O_DIRECTORY);
      return other ? ::linkat(other.get(), std::string(name).c_str(), parent, name_.c_str(), 0) : -1;
    }
    file_ = Fd(::openat(parent, name_.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0600));
    return file_.get();
  }

  void begin(const files::Entry& entry) override {
    if (entry.kind == Kind::folder) folders_[entry.path] = entry;
    const int result = create(entry);
    if (result >= 0) return;
    if (errno != EEXIST) checked(result);
    if (entry.kind == Kind::folder && files::open_beneath(parent_.get(), name_, O_PATH | O_DIRECTORY)) return;
    if (entry.path.empty()) fail(Fault::invalid, "the root of an image must be a folder");
    std::filesystem::remove_all(by_descriptor(parent_.get(), name_));
    checked(create(entry));
  }

  void write(std::string_view bytes) override {
    errno = write_all(file_.get(), bytes);
    checked(errno == 0 ? 0 : -1);
  }
  void write_hole(std::uint64_t size) override {
    checked(::ftruncate(file_.get(), checked(::lseek(file_.get(), static_cast<off_t>(size), SEEK_CUR))));
  }
  void commit() override { file_ = Fd(); }
  void report(files::Problem problem) override { throw Error(problem.fault, problem.message); }

  // In this order, since a change of owner clears setuid and capabilities.
  void set_attributes(const files::TarEntry& item) const {
    const int parent = parent_.get();
    const auto id = [&](std::uint64_t wanted) { return static_cast<uid_t>(std::min<std::uint64_t>(wanted, last_id_)); };
    checked(::fchownat(parent, name_.c_str(), id(item.uid), id(item.gid), AT_SYMLINK_NOFOLLOW));
    if (item.entry.kind != Kind::symlink) checked(::fchmodat(parent, name_.c_str(), item.entry.mode, 0));
    for (const auto& [name, value] : item.attributes) {
      // The overlay would obey its own.
      if (name != "security.capability" && (!name.starts_with("user.") || name.starts_with("user.overlay."))) continue;
      ::lsetxattr(by_descriptor(parent, name_).c_str(), name.c_str(), value.data(), value.size(), 0);
    }
    checked(::utimensat(parent, name_.c_str(), times_of(item.entry).data(), AT_SYMLINK_NOFOLLOW));
  }

  Fd root_;
  std::uint32_t last_id_;
  std::string parent_path_;
  Fd parent_;
  std::string name_;
  Fd file_;
  std::set<std::string> made_;
  std::map<std::string, files::Entry> folders_;
};

}  // namespace

void apply_layer(int tar, const std::string& root, std::uint32_t last_id) {
  std::string buffer(bulk_pipe_size, '\0');
  const auto next = [&] {
    return std::string_view(buffer.data(), check(::read(tar, buffer.data(), buffer.size()), "cannot read a layer"));
  };
  files::TarReader reader(next);
  LayerWriter writer(root, last_id);
  while (const auto item = reader.next()) writer.apply(reader, *item);
  writer.finish();
  while (!next().empty()) continue;
}

}  // namespace berth
