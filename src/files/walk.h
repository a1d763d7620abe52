#pragma once

#include <sys/stat.h>

#include <functional>
#include <string>

#include "base/fd.h"
#include "files/folder.h"

namespace berth::files {

class Walker {
 public:
  virtual ~Walker() = default;

  // Visits all that is beneath an open folder, in tree order. It follows no symlink. Fails if that folder cannot be
  // read.
  void walk(int root, const std::string& shown);

 protected:
  // Before a folder's names are read. What it throws ends the walk.
  virtual void enter(int /*folder*/, const std::string& /*path*/) {}
  // True to walk into it.
  virtual bool visit(int folder, const Name& name, const std::string& path) = 0;
  // For the folder that was just visited.
  virtual void cannot_enter(const std::string& path, const std::exception& error) = 0;
};

}  // namespace berth::files
