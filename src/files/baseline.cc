#include "files/baseline.h"

#include <algorithm>

#include "files/path.h"

namespace berth::files {

void forget_missing(Baseline& baseline, const Listing& listing) {
  std::erase_if(baseline.paths, [&](const Synced& synced) {
    return !std::ranges::binary_search(listing, synced.path, in_tree_order, &Listed::path);
  });
}

}  // namespace berth::files
