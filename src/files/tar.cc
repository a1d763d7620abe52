#include "files/tar.h"

#include <archive.h>
#include <archive_entry.h>

#include <memory>

#include "base/text.h"
#include "files/path.h"
#include "files/sender.h"

namespace berth::files {
namespace {

using Archive = std::unique_ptr<archive, int (*)(archive*)>;

// An exception must not pass through the library, so it waits here.
class Callbacks {
 public:
  template <class Call>
  la_ssize_t guard(Call call) {
    try {
      return failure_ ? -1 : static_cast<la_ssize_t>(call());
    } catch (...) {
      failure_ = std::current_exception();
      return -1;
    }
  }

  // A warning is about a name that is not ASCII, which is then taken as it is.
  la_ssize_t checked(archive* tar, la_ssize_t result) const {
    if (failure_) std::rethrow_exception(failure_);
    if (result >= 0 || result == ARCHIVE_WARN) return result;
    const char* cause = ::archive_error_string(tar);
    fail(Fault::invalid, "bad tar archive: {}", cause != nullptr ? cause : "it is cut short");
  }

  void refuse_more() { failure_ = std::make_exception_ptr(Error(Fault::failed, "the archive is closed")); }

 private:
  std::exception_ptr failure_;
};

constexpr std::array<std::pair<Kind, mode_t>, 4> tar_types{
    {{Kind::file, S_IFREG}, {Kind::folder, S_IFDIR}, {Kind::symlink, S_IFLNK}, {Kind::fifo, S_IFIFO}}};

class TarWriter final : public TreeSink {
 public:
  TarWriter(std::string root_name, const std::function<void(std::string_view)>& put)
      : root_name_(std::move(root_name)), put_(put) {
    ::archive_write_set_format_gnutar(tar_.get());
    ::archive_write_set_bytes_per_block(tar_.get(), 0);
    const auto write = [](archive*, void* context, const void* bytes, size_t size) {
      auto& self = *static_cast<TarWriter*>(context);
      return self.callbacks_.guard([&] { return self.put_({static_cast<const char*>(bytes), size}), size; });
    };
    checked(::archive_write_open(tar_.get(), this, nullptr, write, nullptr));
  }

  // The library would write an end, and so make a broken archive look whole.
  ~TarWriter() override { callbacks_.refuse_more(); }

  void begin(const Entry& entry) override {
    path_ = entry.path.empty() ? root_name_ : entry.path;
    left_ = entry.kind == Kind::file ? entry.size : 0;
    if (entry.path.empty() && entry.kind == Kind::folder) return;
    const std::unique_ptr<archive_entry, void (*)(archive_entry*)> header(::archive_entry_new(), ::archive_entry_free);
    const auto* type = std::ranges::find(tar_types, entry.kind, &std::pair<Kind, mode_t>::first);
    ::archive_entry_copy_pathname(header.get(), path_.c_str());
    ::archive_entry_set_mode(header.get(), entry.mode | (type != tar_types.end() ? type->second : S_IFREG));
    ::archive_entry_set_size(header.get(), static_cast<la_int64_t>(left_));
    ::archive_entry_set_mtime(header.get(), entry.mtime, 0);
    if (entry.kind == Kind::symlink) ::archive_entry_copy_symlink(header.get(), entry.target.c_str());
    if (entry.kind == Kind::hard_link) ::archive_entry_copy_hardlink(header.get(), entry.target.c_str());
    checked(::archive_write_header(tar_.get(), header.get()));
  }

  void write(std::string_view bytes) override {
    if (bytes.size() > left_) fail(Fault::conflict, "{} is longer than its size says, so tar cannot hold it", path_);
    left_ -= bytes.size();
    checked(::archive_write_data(tar_.get(), bytes.data(), bytes.size()));
  }

  void commit() override {}

  void report(Problem problem) override {
    if (!problem.harmless) throw Error(problem.fault, problem.message);
  }

  Receipt finish() override {
    checked(::archive_write_close(tar_.get()));
    return {};
  }

 private:
  void checked(la_ssize_t result) { callbacks_.checked(tar_.get(), result); }

  std::string root_name_;
  const std::function<void(std::string_view)>& put_;
  std::string path_;
  std::uint64_t left_ = 0;
  Callbacks callbacks_;
  Archive tar_{::archive_write_new(), ::archive_write_free};
};

std::string tree_path_of(const char* name) {
  std::string path;
  for (const std::string_view part : split(name != nullptr ? name : "", '/')) {
    if (part == "..") fail(Fault::invalid, "\"{}\" leads out of the destination", name);
    if (part != ".") path = join_path(path, part);
  }
  if (!is_tree_path(path)) fail(Fault::invalid, "a path in the archive is too long or too deep");
  return path;
}

Entry entry_of(archive_entry* header) {
  const auto* type = std::ranges::find(tar_types, ::archive_entry_filetype(header), &std::pair<Kind, mode_t>::second);
  Entry entry{.path = tree_path_of(::archive_entry_pathname(header)),
              .kind = type != tar_types.end() ? type->first : Kind::special,
              .mode = static_cast<std::uint16_t>(::archive_entry_perm(header)),
              .size = static_cast<std::uint64_t>(::archive_entry_size(header)),
              .mtime = ::archive_entry_mtime(header),
              .mtime_ns = ::archive_entry_mtime_nsec(header)};
  if (entry.mtime == 0) entry.mtime_ns = UTIME_OMIT;  // Libraries leave it at zero unless they are told otherwise.
  if (const char* target = ::archive_entry_hardlink(header)) {
    entry.kind = Kind::hard_link;
    entry.target = tree_path_of(target);
  } else if (const char* link = ::archive_entry_symlink(header)) {
    entry.target = link;
  }
  return entry;
}

}  // namespace

void write_tar(const std::string& path, const std::function<void(std::string_view)>& put) {
  TarWriter writer(std::string(split_path(path).second), put);
  send_tree(path, {.follow_root = false}, writer);
  writer.finish();
}

struct TarReader::State {
  [[nodiscard]] la_ssize_t checked(int result) const { return callbacks.checked(tar.get(), result); }

  std::function<std::string_view()> next;
  Callbacks callbacks;
  Archive tar{::archive_read_new(), ::archive_read_free};
};

TarReader::TarReader(std::function<std::string_view()> next) : state_(std::make_unique<State>(std::move(next))) {
  const auto read = [](archive*, void* context, const void** bytes) {
    auto& state = *static_cast<State*>(context);
    return state.callbacks.guard([&] {
      const std::string_view piece = state.next();
      *bytes = piece.data();
      return piece.size();
    });
  };
  ::archive_read_support_format_tar(state_->tar.get());
  std::ignore = state_->checked(::archive_read_open(state_->tar.get(), state_.get(), nullptr, read, nullptr));
}

TarReader::~TarReader() = default;

std::optional<TarEntry> TarReader::next() {
  archive_entry* header = nullptr;
  if (state_->checked(::archive_read_next_header(state_->tar.get(), &header)) == ARCHIVE_EOF) return std::nullopt;
  TarEntry item{entry_of(header), static_cast<std::uint64_t>(::archive_entry_uid(header)),
                static_cast<std::uint64_t>(::archive_entry_gid(header))};
  const char* name = nullptr;
  const void* value = nullptr;
  size_t size = 0;
  ::archive_entry_xattr_reset(header);
  while (::archive_entry_xattr_next(header, &name, &value, &size) == ARCHIVE_OK) {
    item.attributes.emplace_back(name, std::string(static_cast<const char*>(value), size));
  }
  return item;
}

void TarReader::pass_to(TreeSink& sink, const Entry& entry) {
  if (entry.kind == Kind::special) return;
  sink.begin(entry);
  std::uint64_t written = 0;
  const void* bytes = nullptr;
  size_t size = 0;
  la_int64_t offset = 0;
  while (entry.kind == Kind::file &&
         state_->checked(::archive_read_data_block(state_->tar.get(), &bytes, &size, &offset)) != ARCHIVE_EOF) {
    if (std::cmp_greater(offset, written)) sink.write_hole(offset - written);
    sink.write({static_cast<const char*>(bytes), size});
    written = offset + size;
  }
  if (entry.kind == Kind::file && entry.size > written) sink.write_hole(entry.size - written);
  sink.commit();
}

}  // namespace berth::files
