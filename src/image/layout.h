#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/fd.h"
#include "image/image.h"

// Images as other tools store them: an OCI layout, or what `docker save` writes. Calls block.
namespace berth {

struct LayerFile {
  Fd file;
  std::string digest;  // Of its tar, once unpacked. Empty if none is known.
};

struct ImageFiles {
  ImageConfig config;
  std::vector<LayerFile> layers;  // The lowest first.
};

// Nothing if the folder is neither. Fails unless it holds one image for this machine, with its JSON intact.
std::optional<ImageFiles> read_layout(const std::string& folder);

// Unpacks an archive of either into an empty folder. False, with nothing done, if it is some other tar.
bool unpack_layout(const std::string& archive, const std::string& folder);

}  // namespace berth
