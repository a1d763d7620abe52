#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace berth {

// What an image says about the commands that run in it.
struct ImageConfig {
  std::map<std::string, std::string> env;
  std::string user;
  std::string workdir;
};

// A root file system: trees that never change, each laid over the next. A sandbox keeps the one that it was made from,
// whatever becomes of the name.
struct Image {
  static constexpr size_t most_trees = 100;

  std::string name;
  std::vector<std::string> trees;
  bool on_host = true;  // Beneath them lies the host image.
  ImageConfig config;
  std::string source;
  std::int64_t created_at = 0;
  std::uint64_t size = 0;
};

}  // namespace berth
