#pragma once

#include <sys/types.h>

#include <functional>
#include <string>

#include "base/fd.h"

namespace berth::files {

// Marks a name as one of ours, which is there for a moment and is never synced.
inline constexpr std::string_view draft_prefix = ".berth-draft-";

// A file that appears under its name whole, or not at all. Where the file system allows, it has no name meanwhile, so
// that not even a killed writer leaves anything behind.
class Draft {
 public:
  Draft(int folder, mode_t mode, const std::string& shown);
  Draft(const Draft&) = delete;
  ~Draft();

  [[nodiscard]] int fd() const { return file_.get(); }
  // Gives it a further name in its folder. Returns -1 with errno if that is taken.
  int link(const std::string& name);

 private:
  int folder_;
  std::string name_;
  Fd file_;
};

// Makes something under a name of its own by calling `make`, and then moves it over `name` in one step.
void replace_at(int folder, const std::string& name, const std::function<int(const std::string&)>& make,
                const std::string& shown);

}  // namespace berth::files
