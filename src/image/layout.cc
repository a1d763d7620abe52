#include "image/layout.h"

#include <fcntl.h>

#include <boost/describe.hpp>

#include "base/file.h"
#include "base/text.h"
#include "base/version.h"
#include "files/extractor.h"
#include "files/tar.h"
#include "image/unpacker.h"
#include "protocol/codec.h"

namespace berth {
namespace {

// The names are those of the JSON.
// NOLINTBEGIN(readability-identifier-naming)
struct Platform {
  std::string architecture;
  std::string os;
};
struct BlobName {
  std::string digest;
  std::optional<Platform> platform;
};
// An index has only manifests, and a manifest only the other two.
struct Manifest {
  std::vector<BlobName> manifests;
  BlobName config;
  std::vector<BlobName> layers;
};
struct SavedImage {
  std::string Config;
  std::vector<std::string> Layers;
};
struct RunSettings {
  std::vector<std::string> Env;
  std::string User;
  std::string WorkingDir;
};
struct LayerDigests {
  std::vector<std::string> diff_ids;
};
struct ConfigBlob {
  std::string architecture;
  std::string os;
  RunSettings config;
  LayerDigests rootfs;
};
// NOLINTEND(readability-identifier-naming)

BOOST_DESCRIBE_STRUCT(Platform, (), (architecture, os))
BOOST_DESCRIBE_STRUCT(BlobName, (), (digest, platform))
BOOST_DESCRIBE_STRUCT(Manifest, (), (manifests, config, layers))
BOOST_DESCRIBE_STRUCT(SavedImage, (), (Config, Layers))
BOOST_DESCRIBE_STRUCT(RunSettings, (), (Env, User, WorkingDir))
BOOST_DESCRIBE_STRUCT(LayerDigests, (), (diff_ids))
BOOST_DESCRIBE_STRUCT(ConfigBlob, (), (architecture, os, config, rootfs))

constexpr size_t most_layers = 500;
constexpr size_t largest_settings = size_t{64} << 10;
constexpr int most_nested_indexes = 4;

class Layout {
 public:
  explicit Layout(const std::string& folder) : folder_(open_file(folder, O_PATH | O_DIRECTORY)) {}

  [[nodiscard]] ImageFiles read_oci() const {
    auto manifest = from_json<Manifest>(read("index.json"));
    for (int depth = 0; manifest.config.digest.empty(); ++depth) {
      if (depth == most_nested_indexes) fail(Fault::invalid, "the image's indexes are nested too deep");
      manifest = from_json<Manifest>(read_blob(choose(manifest.manifests)));
    }
    std::vector<std::string> layers;
    layers.reserve(manifest.layers.size());
    for (const BlobName& layer : manifest.layers) layers.push_back(path_of(layer.digest));
    return assemble(read_blob(manifest.config.digest), layers);
  }

  [[nodiscard]] ImageFiles read_saved() const {
    const auto images = from_json<std::vector<SavedImage>>(read("manifest.json"));
    if (images.size() != 1) fail(Fault::invalid, "the archive holds {} images; save one alone", images.size());
    return assemble(read(images.front().Config), images.front().Layers);
  }

 private:
  static std::string choose(std::vector<BlobName> manifests) {
    std::erase_if(manifests, [](const BlobName& blob) {
      return blob.platform && (blob.platform->architecture != host_architecture || blob.platform->os != "linux");
    });
    if (manifests.empty()) fail(Fault::invalid, "there is no image for linux/{} in it", host_architecture);
    // Among variants of one platform, the first is the plainest.
    const auto is_another = [&](const BlobName& blob) {
      return !blob.platform && blob.digest != manifests.front().digest;
    };
    if (std::ranges::any_of(manifests, is_another)) fail(Fault::invalid, "it holds several images; save one alone");
    return manifests.front().digest;
  }

  static std::string path_of(std::string_view digest) {
    const auto [algorithm, hex] = cut(digest, ':');
    return fmt::format("blobs/{}/{}", algorithm, hex);
  }

  // `docker save` makes a layer that comes twice a symlink.
  [[nodiscard]] Fd open(const std::string& path) const {
    Fd file = files::open_in_root(folder_.get(), path, O_RDONLY | O_NONBLOCK);
    struct stat status{};
    if (::fstat(file.get(), &status) < 0 || !S_ISREG(status.st_mode))
      fail(Fault::invalid, "the image lacks {}", printable(path));
    return file;
  }

  [[nodiscard]] std::string read(const std::string& path) const {
    return read_up_to(open(path).get(), 8 * small_file_limit);
  }

  [[nodiscard]] std::string read_blob(const std::string& digest) const {
    std::string text = read(path_of(digest));
    if (sha256_of(text) != digest)
      fail(Fault::invalid, "the image is damaged: {} has another digest", printable(digest));
    return text;
  }

  [[nodiscard]] ImageFiles assemble(const std::string& config_json, const std::vector<std::string>& layers) const {
    const auto blob = from_json<ConfigBlob>(config_json);
    if (join(blob.config.Env, " ").size() + blob.config.User.size() + blob.config.WorkingDir.size() >
        largest_settings) {
      fail(Fault::too_large, "an image's ENV, USER and WORKDIR are limited to {} bytes", largest_settings);
    }
    if (blob.architecture != host_architecture || blob.os != "linux") {
      fail(Fault::invalid, "the image is for {}/{}, and this is linux/{}", printable(blob.os),
           printable(blob.architecture), host_architecture);
    }
    if (layers.size() != blob.rootfs.diff_ids.size() || layers.size() > most_layers) {
      fail(Fault::invalid, "the image must have one digest for each layer, and up to {} of those", most_layers);
    }
    ImageFiles image{{.user = blob.config.User, .workdir = blob.config.WorkingDir}};
    for (const std::string& setting : blob.config.Env)
      image.config.env[std::string(cut(setting, '=').first)] = cut(setting, '=').second;
    for (size_t index = 0; index < layers.size(); ++index)
      image.layers.push_back({open(layers[index]), blob.rootfs.diff_ids[index]});
    return image;
  }

  Fd folder_;
};

bool is_name_in_layout(std::string_view name) {
  constexpr std::array<std::string_view, 5> names{"blobs", "index.json", "manifest.json", "oci-layout", "repositories"};
  const std::string_view stem = cut(name, '.').first;
  return std::ranges::count(names, name) > 0 ||
         (stem.size() == 64 && stem.find_first_not_of("0123456789abcdef") == stem.npos);
}

}  // namespace

std::optional<ImageFiles> read_layout(const std::string& folder) {
  if (path_exists(folder + "/oci-layout")) return Layout(folder).read_oci();
  if (path_exists(folder + "/manifest.json") && !path_exists(folder + "/etc")) return Layout(folder).read_saved();
  return std::nullopt;
}

bool unpack_layout(const std::string& archive, const std::string& folder) {
  Unpacker unpacker(open_file(archive, O_RDONLY), archive);
  files::TarReader tar([&] { return unpacker.next(); });
  std::optional<files::TarEntry> item = tar.next();
  while (item && item->entry.path.empty()) item = tar.next();
  if (!item || !is_name_in_layout(cut(item->entry.path, '/').first)) return false;

  files::Extractor extractor(open_file(folder, O_PATH).get(), archive, {.is_archive = true});
  for (; item; item = tar.next()) {
    item->entry.mode = S_IRWXU;
    tar.pass_to(extractor, item->entry);
  }
  files::require_complete(extractor.finish());
  return true;
}

}  // namespace berth
