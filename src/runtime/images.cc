#include "runtime/images.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <filesystem>

#include "base/error.h"
#include "base/file.h"
#include "base/ids.h"
#include "base/text.h"
#include "image/host_image.h"
#include "image/tools.h"
#include "protocol/json.h"
#include "runtime/container/trees.h"
#include "session/command.h"

namespace berth {
namespace {

std::string name_for_new_image(const std::string& text) {
  std::string name = image_name(text);
  if (name == host_image::name) fail(Fault::conflict, "the image {} is built in; choose another name", name);
  return name;
}

}  // namespace

// A folder that goes with this object.
class Images::Workspace {
 public:
  explicit Workspace(Images& images) : path(images.settings_.scratch + "/" + random_hex(16)), loop_(images.loop_) {
    std::filesystem::create_directories(path);
  }
  Workspace(const Workspace&) = delete;
  ~Workspace() {
    loop_.spawn(loop_.offload([folder = path] { std::filesystem::remove_all(folder); }));
  }

  const std::string path;

 private:
  Loop& loop_;
};

Images::Images(Loop& loop, ContainerStore& store, Settings settings)
    : loop_(loop), store_(store), settings_(std::move(settings)) {
  std::error_code still_written;
  std::filesystem::remove_all(settings_.scratch, still_written);
  if (!path_exists(store_.image_index())) return;
  auto index = from_json<ImageIndex>(read_file(store_.image_index(), 64 * small_file_limit));
  if (index.version > ImageIndex::current_version)
    fail(Fault::failed, "{} is from a newer berth; upgrade", store_.image_index());
  for (Image& image : index.images) by_name_[image.name] = image;
}

std::vector<Image> Images::all() const {
  std::vector<Image> images{get(std::string(host_image::name))};
  for (const auto& [name, image] : by_name_) images.push_back(image);
  return images;
}

std::optional<Image> Images::find(const std::string& name) const {
  if (name == host_image::name) return Image{.name = name, .source = "built in"};
  const auto found = by_name_.find(name);
  return found != by_name_.end() ? std::optional(found->second) : std::nullopt;
}

Image Images::get(const std::string& name) const {
  auto image = find(image_name(name));
  if (!image) fail(Fault::not_found, "there is no image {}", name);
  return std::move(*image);
}

Task<Image> Images::obtain(std::string name, ReportProgress report) {
  name = image_name(name);
  if (auto image = find(name)) co_return std::move(*image);
  // Of many who want one image at once, the first fetches it.
  std::erase_if(obtaining_, [](const auto& entry) { return entry.second.expired(); });
  std::shared_ptr<Turns> turns = obtaining_[name].lock();
  if (!turns) obtaining_[name] = turns = std::make_shared<Turns>();
  const auto turn = co_await turns->take();
  if (auto image = find(name)) co_return std::move(*image);
  co_return co_await (name == debian_image ? build_debian(name, {}, report) : pull(name, report));
}

Task<Image> Images::pull(std::string reference, ReportProgress report) {
  const std::string name = name_for_new_image(reference == debian_image ? reference + ":latest" : reference);
  const Workspace workspace(*this);
  co_await report("pulling " + name);
  co_await run_tool(loop_, {.argv = pull_command(name, "layout"), .folder = workspace.path}, "skopeo", report);
  co_return co_await take_in({.name = name, .source = "pulled"}, workspace.path + "/layout", workspace.path, report);
}

Task<Image> Images::build_debian(std::string name, std::vector<std::string> packages, ReportProgress report) {
  name = name_for_new_image(name);
  const Workspace workspace(*this);
  const std::string tar = workspace.path + "/root.tar";
  co_await report(fmt::format("building the image {}, which takes a minute or so", name));
  co_await run_tool(loop_, {.argv = debian_command(packages, settings_.debian_mirror, tar)}, "mmdebstrap", report);
  const std::string source = packages.empty() ? "built" : "built with " + join(packages, ",");
  co_return co_await take_in({.name = name, .source = source}, tar, workspace.path, report);
}

Task<Image> Images::import(std::string name, std::string path, ReportProgress report) {
  if (!path.starts_with('/')) fail(Fault::invalid, "path must be absolute");
  const Workspace workspace(*this);
  co_return co_await take_in({.name = name_for_new_image(name), .source = "imported"}, path, workspace.path, report);
}

Task<Image> Images::take_in(Image image, std::string path, std::string scratch, ReportProgress report) {
  struct stat status{};
  if (::stat(path.c_str(), &status) < 0) fail(Fault::invalid, "cannot read {}: {}", path, describe_errno(errno));
  if (!S_ISDIR(status.st_mode) && !S_ISREG(status.st_mode))
    fail(Fault::invalid, "{} is neither a file nor a folder", path);
  std::optional<ImageFiles> files = co_await loop_.offload([&]() -> std::optional<ImageFiles> {
    if (S_ISDIR(status.st_mode)) return read_layout(path);
    return unpack_layout(path, scratch) ? read_layout(scratch) : std::nullopt;
  });
  if (!files && S_ISDIR(status.st_mode)) {
    std::vector<std::string> tar{
        "tar", "--create", "--numeric-owner", "--xattrs", "--sparse", "-f", scratch + "/root.tar", "-C", path};
    // Whoever makes a root file system without being root means its files to be root's.
    if (status.st_uid != 0) tar.insert(tar.end(), {"--owner=0", "--group=0"});
    tar.emplace_back(".");
    co_await run_tool(loop_, {.argv = std::move(tar)}, "tar");
    path = scratch + "/root.tar";
  }
  if (!files) files.emplace().layers.push_back({open_file(path, O_RDONLY)});
  co_return co_await unpack(std::move(image), std::move(*files), std::move(report));
}

Task<Image> Images::unpack(Image image, ImageFiles files, ReportProgress report) {
  validate(Command{.env = files.config.env, .cwd = files.config.workdir, .user = files.config.user});
  const std::shared_ptr<void> held = hold();
  const std::string draft = co_await loop_.offload([&] { return begin_tree(store_); });
  for (size_t index = 0; index < files.layers.size(); ++index) {
    const std::string layer = fmt::format("layer {} of {}", index + 1, files.layers.size());
    co_await report("unpacking " + layer);
    image.size +=
        co_await loop_.offload([&] { return add_layer(store_, draft, std::move(files.layers[index]), layer); });
  }
  co_await loop_.offload([&] { finish_tree(store_); });
  co_await report("");
  image.trees = {draft};
  image.on_host = false;
  image.config = std::move(files.config);
  co_return co_await add(std::move(image));
}

Task<Image> Images::add(Image image) {
  image.name = name_for_new_image(image.name);
  image.created_at = unix_ms();
  const std::shared_ptr<void> held = hold();
  const auto turn = co_await index_turns_.take();
  auto images = by_name_;
  images[image.name] = image;
  co_await store_index(std::move(images));
  co_return image;
}

Task<> Images::remove(std::string name) {
  const std::shared_ptr<void> held = hold();
  const auto turn = co_await index_turns_.take();
  auto images = by_name_;
  if (images.erase(get(name).name) == 0) fail(Fault::conflict, "the image {} is built in", name);
  co_await store_index(std::move(images));
}

Task<> Images::store_index(std::map<std::string, Image> images) {
  ImageIndex index;
  for (const auto& [name, image] : images) index.images.push_back(image);
  co_await loop_.offload([&] { replace_file(store_.image_index(), to_json(index)); });
  by_name_ = std::move(images);
  settings_.on_names_changed();
}

std::shared_ptr<void> Images::hold() {
  ++holds_;
  return {nullptr, [this](void*) {
            --holds_;
            free_unused_trees();
          }};
}

void Images::free_unused_trees() {
  if (holds_ > 0) return;
  std::set<std::string> needed = settings_.trees_in_use();
  for (const auto& [name, image] : by_name_) needed.insert(image.trees.begin(), image.trees.end());
  for (std::string& trash : store_.discard_trees_but(needed)) {
    ++deletions_;
    const auto erase = [](Images& self, std::string place) -> Task<> {
      const std::shared_ptr<void> counted(nullptr, [&](void*) {
        --self.deletions_;
        self.deletion_done_.notify_all();
      });
      co_await self.loop_.offload([&] { self.store_.remove(place); });
      co_await self.settings_.after_freeing_a_tree();
    };
    loop_.spawn(erase(*this, std::move(trash)));
  }
}

Task<> Images::settle(Time deadline) {
  while (deletions_ > 0 && co_await deletion_done_.wait(deadline)) continue;
}

}  // namespace berth
