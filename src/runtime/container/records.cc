#include "runtime/container/records.h"

#include "protocol/codec.h"
#include "runtime/container/helper.h"
#include "runtime/described.h"

namespace berth {

BOOST_DESCRIBE_STRUCT(IdRange, (), (guest, host, count))
BOOST_DESCRIBE_STRUCT(IdMap, (), (users, groups))
BERTH_MESSAGE(StoreFormat, version, ids)

BOOST_DESCRIBE_STRUCT(Cgroup, (), (unified, memory, pids, cpu, freezer))
BERTH_MESSAGE(Placement, cgroup, limits, layer, throwaway)
BERTH_JSON(ProcessIdentity)
BERTH_MESSAGE(ImageIndex, version, images)

BERTH_MESSAGE(LaunchPlan, name, box, layer, trees, on_host, throwaway, unified_cgroup, v1_cgroups, runtime_argv, config,
              mounts)

}  // namespace berth
