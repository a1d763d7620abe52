#include "runtime/container/store.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <filesystem>

#include "base/error.h"
#include "base/file.h"
#include "base/ids.h"
#include "base/log.h"
#include "image/host_image.h"
#include "runtime/container/helper.h"
#include "runtime/container/user_namespace.h"

namespace berth {
namespace {

template <class Record>
std::optional<Record> read_record(const std::string& path) {
  const auto text = try_read_file(path);
  try {
    return text ? std::optional(from_json<Record>(*text)) : std::nullopt;
  } catch (const Error&) {
    return std::nullopt;
  }
}

std::vector<std::string> names_in(const std::string& folder) {
  std::vector<std::string> names;
  std::error_code missing;
  for (const auto& entry : std::filesystem::directory_iterator(folder, missing))
    names.push_back(entry.path().filename());
  return names;
}

const std::string& agent_path() {
  static const std::string path = program_folder() + "/berth-agent";
  return path;
}

}  // namespace

bool Box::in_use() const {
  const Fd file(::open(console().c_str(), O_RDONLY | O_CLOEXEC));
  return file && ::flock(file.get(), LOCK_SH | LOCK_NB) < 0;
}

std::optional<Placement> Box::read_placement() const { return read_record<Placement>(placement()); }
std::optional<ProcessIdentity> Box::read_process() const { return read_record<ProcessIdentity>(process()); }

IdMap ContainerStore::settle_ids() const {
  const std::string file = path_ + "/store.json";
  if (path_exists(file)) {
    const auto format = from_json<StoreFormat>(read_file(file));
    if (format.version > StoreFormat::current_version) fail(Fault::failed, "{} is from a newer berth; upgrade", path_);
    if (!names_in(path_ + "/boxes").empty() || !names_in(path_ + "/trees").empty() ||
        format.ids == IdMap::for_this_user())
      return format.ids;
    // The new map cannot remove files with the old ids.
    const Fd old_namespace = make_staging_namespace(format.ids);
    for (const char* folder : {"layers", "trash"}) {
      ChildOptions removal = helper_command({"remove", folder}, {old_namespace.get()});
      removal.folder = path_;
      run_to_end(removal);
    }
  }
  const StoreFormat format{.ids = IdMap::for_this_user()};
  replace_file(file, to_json(format));
  return format.ids;
}

void ContainerStore::make_for_guest_root(const std::string& folder) const {
  make_folder(folder, 0700);
  // Any other user's own id is in the map, so the guest's root can use what that user owns.
  if (::geteuid() != 0) return;
  check(::chown(folder.c_str(), ids_.users.at(0).host, ids_.groups.at(0).host), "cannot change the owner of {}",
        folder);
}

void ContainerStore::open() {
  const std::scoped_lock lock(open_mutex_);
  if (namespace_) return;
  make_folder(path_, 0700);
  ids_ = settle_ids();
  Fd staging = make_staging_namespace(ids_);
  for (const char* folder : {"", "/layers", "/trees", "/boxes", "/trash"}) make_for_guest_root(path_ + folder);
  namespace_ = std::move(staging);
}

const IdMap& ContainerStore::ids() {
  open();
  return ids_;
}

void ContainerStore::make_box(const Box& box) {
  open();
  make_for_guest_root(box.path);
}

ChildOptions ContainerStore::helper(std::vector<std::string> arguments, std::vector<int> descriptors) {
  open();
  descriptors.insert(descriptors.begin(), namespace_.get());
  ChildOptions options = helper_command(std::move(arguments), std::move(descriptors));
  options.folder = path_;
  return options;
}

// A layer is not trusted across a boot, so it need never be synced to disk.
std::string ContainerStore::layer_name() const {
  static const std::string boot = identify_process(::getpid()).value().boot_id;
  struct stat agent{};
  ::stat(agent_path().c_str(), &agent);
  const std::string state =
      fmt::format("{} {} {}.{}", host_image::fingerprint(), boot, agent.st_ctim.tv_sec, agent.st_ctim.tv_nsec);
  return fmt::format("layers/{:016x}", std::hash<std::string>()(state));
}

std::string ContainerStore::current_layer() {
  open();
  const std::scoped_lock lock(layer_mutex_);
  std::string layer = layer_name();
  if (path_exists(path_ + "/" + layer)) return layer;
  const std::string draft = "trash/" + random_hex(16);
  const Fd agent = open_file(agent_path(), O_RDONLY);
  make_for_guest_root(path_ + "/" + draft);
  run_to_end(helper({"layer", draft, ids_.single() ? "1" : "2"}, {agent.get()}));
  std::filesystem::rename(path_ + "/" + draft, path_ + "/" + layer);
  return layer;
}

std::optional<std::string> ContainerStore::discard(const std::string& relative) const {
  std::string place = "trash/" + random_hex(16);
  if (::rename((path_ + "/" + relative).c_str(), (path_ + "/" + place).c_str()) == 0) return place;
  if (errno != ENOENT) check(-1, "cannot remove {}/{}", path_, relative);
  return std::nullopt;
}

void ContainerStore::remove(const std::string& relative) { run_to_end(helper({"remove", relative}, {})); }

std::vector<std::string> ContainerStore::discard_trees_but(const std::set<std::string>& needed) const noexcept {
  std::vector<std::string> trash;
  try {
    for (const std::string& tree : names_in(path_ + "/trees")) {
      if (auto place = needed.contains(tree) ? std::nullopt : discard("trees/" + tree)) trash.push_back(*place);
    }
  } catch (const std::exception& error) {
    log::error("cannot free an image's files", {{"error", error.what()}});
  }
  return trash;
}

std::vector<std::string> ContainerStore::sweep(const std::set<std::string>& known) {
  std::set<std::string> needed{layer_name()};
  for (const std::string& id : names_in(path_ + "/boxes")) {
    const auto placement = box(id).read_placement();
    if (!placement) continue;
    if (box(id).in_use()) {
      needed.insert(placement->layer);
    } else if (placement->throwaway && !known.contains(id)) {
      discard(box(id).relative);
    }
  }
  for (const std::string& name : names_in(path_ + "/layers")) {
    if (!needed.contains("layers/" + name)) discard("layers/" + name);
  }
  std::vector<std::string> trash = names_in(path_ + "/trash");
  for (std::string& name : trash) name.insert(0, "trash/");
  return trash;
}

}  // namespace berth
