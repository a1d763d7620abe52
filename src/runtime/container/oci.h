#pragma once

#include <string>
#include <vector>

#include "runtime/container/cgroup.h"
#include "runtime/container/id_map.h"
#include "runtime/runtime.h"

namespace berth {

// crun or runc, and how to ask it for a container whose first process is the agent.
class OciRuntime {
 public:
  // The descriptors that the agent inherits.
  static constexpr int listener_descriptor = 3;
  static constexpr int setup_descriptor = 4;

  // `choice` is a name or a path; if empty, crun, else runc. Fails if it is not installed.
  explicit OciRuntime(const std::string& choice);

  [[nodiscard]] const std::string& path() const { return path_; }

  // To be run in the folder that holds the config.
  [[nodiscard]] std::vector<std::string> argv(const std::string& id) const;
  [[nodiscard]] std::string config(const MachineSpec& spec, const Cgroup& cgroup, const std::string& agent,
                                   const IdMap& ids) const;

 private:
  std::string path_;
  std::string compiled_filter_;  // For crun alone, which is thus spared 13 ms of compiling at each start.
};

}  // namespace berth
