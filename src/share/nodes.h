#pragma once

#include <linux/fuse.h>

#include <cstdint>
#include <map>
#include <optional>
#include <unordered_map>
#include <vector>

#include "share/calls.h"

namespace berth::share {

using NodeId = std::uint64_t;

// A name in a folder.
using Place = std::pair<NodeId, std::string>;

// A file under one name, as the guest's kernel knows it.
struct Node {
  std::optional<Place> place;  // None for the root, and once the name has gone.
  Identity identity;
  std::uint64_t lookups = 0;
  std::vector<int> open;               // Its descriptors that the guest holds.
  std::optional<std::int64_t> cached;  // Its ctime in nanoseconds, when the guest last began to read it anew.
};

// No I/O. An id that is unknown gives ESTALE, upon which a kernel looks its path up again.
class Nodes {
 public:
  static constexpr size_t most = size_t{1} << 18;

  explicit Nodes(Identity root);

  [[nodiscard]] Node& at(NodeId id);
  [[nodiscard]] Node* find(NodeId id);
  // Empty for the root; nothing if it has no name any more.
  [[nodiscard]] std::optional<std::string> path_of(NodeId id) const;

  NodeId look_up(const Place& place, Identity identity);
  void forget(NodeId id, std::uint64_t lookups);
  // Gives the node that was there, or 0.
  NodeId vacate(const Place& place);
  void settle(NodeId id, const Place& place);

 private:
  void make_room();

  std::unordered_map<NodeId, Node> nodes_;
  std::map<Place, NodeId> places_;
  NodeId last_ = FUSE_ROOT_ID;
};

}  // namespace berth::share
