#pragma once

#include <string>
#include <vector>

namespace berth::files {

struct GitResult {
  int status = 0;
  std::string out;
  std::string err;  // Its end.
};

// Runs this machine's git in a repository's top folder, and blocks. Files that a guest has put in the working tree
// never count as its configuration. Fails if git cannot be started.
GitResult run_git(const std::string& top, const std::vector<std::string>& arguments);

}  // namespace berth::files
