#pragma once

#include "runtime/container/oci.h"
#include "runtime/container/store.h"

namespace berth {

// What this machine offers containers. Finding out blocks.
struct ContainerHost {
  explicit ContainerHost(const std::string& oci_choice) : oci(oci_choice), cgroups(Cgroup::find_parent()) {}

  OciRuntime oci;
  Cgroup cgroups;
};

struct StartedContainer {
  Placement placement;
  pid_t pid;
  Fd pidfd;
};

// Blocks until the agent is ready. If it fails, no agent runs for long, but the box and its cgroups may be there.
StartedContainer start_container(ContainerStore& store, const ContainerHost& host, const MachineSpec& spec,
                                 Time deadline);

}  // namespace berth
