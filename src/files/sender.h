#pragma once

#include <span>
#include <string>

#include "files/sink.h"

// Reading trees from the disk. What cannot be read is reported to the sink, and the rest goes on.
namespace berth::files {

struct SendOptions {
  bool follow_root = true;
  bool measure = false;  // If it takes long, tell the sink what to expect.
};

// A file, or a folder with all that is in it. Fails if the root cannot be read.
void send_tree(const std::string& root, SendOptions options, TreeSink& sink);

// Only these paths beneath a folder, for a sync. Gives the version that was sent of each; it is absent if none was.
std::vector<Version> send_paths(const std::string& root, std::span<const std::string> paths, TreeSink& sink);

// Unknown for a file that cannot be read.
std::vector<Digest> digest_paths(const std::string& root, std::span<const std::string> paths);

}  // namespace berth::files
