#include "files/scan.h"

#include <fcntl.h>

#include "files/digest.h"
#include "files/draft.h"
#include "files/path.h"
#include "files/walk.h"

namespace berth::files {
namespace {

bool is_reserved(std::string_view name) { return is_git_name(name) || name.starts_with(draft_prefix); }

// A second change within one tick of the file system's clock would leave the times as they are. The kernel's tick is at
// most 10 ms, and a file system that keeps no fractions has one of up to 2 s.
bool is_settled(const struct stat& status, std::int64_t now_ms) {
  const std::int64_t tick_ms = status.st_ctim.tv_nsec % 10'000'000 == 0 ? 2000 : 10;
  return status.st_ctim.tv_sec <= now_ms / 1000 &&
         (status.st_ctim.tv_sec * 1000) + (status.st_ctim.tv_nsec / 1'000'000) + tick_ms + 10 < now_ms;
}

class Scanner final : public Walker {
 public:
  Scanner(const std::string& root, IgnoreRules& rules, const OnFolder& on_folder, std::int64_t began_ms)
      : root_(root), rules_(rules), on_folder_(on_folder), began_ms_(began_ms) {}

  Listing listing;

 private:
  void enter(int folder, const std::string& path) override { on_folder_(folder, path); }

  bool visit(int folder, const Name& name, const std::string& path) override {
    if (listing.size() == most_listed) {
      fail(Fault::too_large, "{} has over {} paths, which is the limit; ignore some", root_, most_listed);
    }
    struct stat status{};
    const bool seen = look_afresh(folder, name.text, status) == 0;
    if (!seen && errno == ENOENT) return false;
    Listed& item = listing.emplace_back(path, Version{seen ? kind_of(status) : Kind::unreadable});
    Version& version = item.version;
    if (is_reserved(name.text)) {
      // A draft that nobody has written for so long is a killed writer's. With a stamp, it gets removed.
      constexpr std::int64_t abandoned_after_s = 15 * 60;
      if (version.kind == Kind::file && status.st_ctim.tv_sec + abandoned_after_s < began_ms_ / 1000)
        item.stamp = stamp_of(status);
      version.kind = Kind::reserved;
    } else if (rules_.ignores(path, version.kind == Kind::folder)) {
      version.kind = Kind::ignored;
    } else if (seen) {
      version.mode = status.st_mode & carried_mode_bits;
      version.size = version.kind == Kind::file ? status.st_size : 0;
      version.mtime = in_nanoseconds(status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
      item.stamp = stamp_of(status);
      item.settled = is_settled(status, began_ms_);
    }
    if (version.kind == Kind::symlink) read_target(folder, name, version);
    return version.kind == Kind::folder;
  }

  static void read_target(int folder, const Name& name, Version& version) {
    try {
      const std::string target = read_link(folder, name.text, name.text);
      version.digest = digest_of(target);
      if (is_beneath(target, secrets_folder)) version.kind = Kind::reserved;
    } catch (const std::system_error&) {
      version.kind = Kind::unreadable;
    }
  }

  void cannot_enter(const std::string&, const std::exception&) override {
    listing.back().version.kind = Kind::unreadable;
  }

  const std::string& root_;
  IgnoreRules& rules_;
  const OnFolder& on_folder_;
  std::int64_t began_ms_;
};

}  // namespace

Listing scan(const std::string& root, IgnoreRules& rules, const OnFolder& on_folder, std::int64_t now_ms) {
  Scanner scanner(root, rules, on_folder, now_ms);
  scanner.walk(open_file(root, O_PATH | O_DIRECTORY).get(), root);
  return std::move(scanner.listing);
}

void require_well_formed(const Listing& listing, const IgnoreSources& sources) {
  IgnoreRules rules(sources);
  std::vector<std::string_view> folders{""};
  std::string_view previous;
  for (const auto& [path, version, stamp, settled] : listing) {
    const auto [parent, name] = split_path(path);
    while (folders.size() > 1 && folders.back() != parent) folders.pop_back();
    const bool is_synced = version.kind == Kind::file || version.kind == Kind::folder || version.kind == Kind::symlink;
    if (!is_tree_path(path) || !in_tree_order(previous, path) || folders.back() != parent ||
        version.kind == Kind::absent ||
        (is_synced && (is_reserved(name) || rules.ignores(path, version.kind == Kind::folder)))) {
      fail(Fault::failed, "the sandbox listed \"{}\", which it must not; nothing was changed", path.substr(0, 200));
    }
    if (version.kind == Kind::folder) folders.push_back(path);
    previous = path;
  }
}

}  // namespace berth::files
