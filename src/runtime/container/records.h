#pragma once

#include <string>

#include "base/process.h"
#include "protocol/json.h"
#include "runtime/container/cgroup.h"
#include "runtime/container/id_map.h"

// What the container store keeps as JSON.
namespace berth {

// store.json. The disks hold the host's ids, so the map must stay as it is for as long as there is a disk.
struct StoreFormat {
  static constexpr int current_version = 1;

  int version = current_version;
  IdMap ids;
};

// images.json
struct ImageIndex {
  static constexpr int current_version = 1;

  int version = current_version;
  std::vector<Image> images;
};

// placement.json, written before anything that it names is made. Beside it, process.json holds a ProcessIdentity.
struct Placement {
  Cgroup cgroup;
  Limits limits;
  std::string layer;
  bool throwaway = false;
};

}  // namespace berth
