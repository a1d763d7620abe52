#include "share/nodes.h"

#include <climits>

namespace berth::share {

Nodes::Nodes(Identity root) { nodes_[FUSE_ROOT_ID].identity = root; }

Node* Nodes::find(NodeId id) {
  const auto found = nodes_.find(id);
  return found == nodes_.end() ? nullptr : &found->second;
}

Node& Nodes::at(NodeId id) {
  Node* node = find(id);
  if (node == nullptr) refuse(ESTALE);
  return *node;
}

std::optional<std::string> Nodes::path_of(NodeId id) const {
  std::string path;
  while (id != FUSE_ROOT_ID) {
    const auto found = nodes_.find(id);
    if (found == nodes_.end() || !found->second.place) return std::nullopt;
    const auto& [folder, name] = *found->second.place;
    path.insert(0, path.empty() ? name : name + '/');
    if (path.size() >= PATH_MAX) refuse(ENAMETOOLONG);
    id = folder;
  }
  return path;
}

NodeId Nodes::look_up(const Place& place, Identity identity) {
  const auto known = places_.find(place);
  NodeId id = known == places_.end() ? 0 : known->second;
  if (id == 0 || at(id).identity != identity) {
    vacate(place);
    if (nodes_.size() >= most) make_room();
    id = ++last_;
    nodes_[id].identity = identity;
    settle(id, place);
  }
  ++at(id).lookups;
  return id;
}

void Nodes::forget(NodeId id, std::uint64_t lookups) {
  Node* node = find(id);
  if (node == nullptr || id == FUSE_ROOT_ID) return;
  node->lookups -= std::min(lookups, node->lookups);
  if (node->lookups > 0) return;
  if (node->place) places_.erase(*node->place);
  nodes_.erase(id);
}

NodeId Nodes::vacate(const Place& place) {
  const auto entry = places_.extract(place);
  if (!entry) return 0;
  at(entry.mapped()).place.reset();
  return entry.mapped();
}

void Nodes::settle(NodeId id, const Place& place) {
  if (id == 0) return;
  at(id).place = place;
  places_[place] = id;
}

// A kernel forgets only when it is short of memory. Folders go last, since a process may stand in one.
void Nodes::make_room() {
  for (const bool folders_too : {false, true}) {
    std::vector<NodeId> idle;
    for (const auto& [id, node] : nodes_) {
      if (node.open.empty() && (folders_too || !S_ISDIR(node.identity.type))) idle.push_back(id);
    }
    for (const NodeId id : idle) forget(id, UINT64_MAX);
    if (nodes_.size() < most / 8 * 7) return;
  }
}

}  // namespace berth::share
