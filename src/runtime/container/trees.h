#pragma once

#include <string>

#include "image/layout.h"
#include "runtime/container/store.h"

// Making the trees of images. One that no image or sandbox names is freed, so a failure needs no undoing. Calls block.
namespace berth {

// An empty one. Gives its name.
std::string begin_tree(ContainerStore& store);
// Gives the size of its tar. Fails if that is damaged, or has another digest.
std::uint64_t add_layer(ContainerStore& store, const std::string& tree, LayerFile layer, const std::string& shown);
// Returns when the new trees are on the disk.
void finish_tree(ContainerStore& store);

// A finished tree with what that container has changed. None of its processes may run meanwhile.
std::string copy_changes(ContainerStore& store, const Box& box);

}  // namespace berth
