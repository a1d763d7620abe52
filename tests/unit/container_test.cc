#include "checks.h"
#include "runtime/container/cgroup.h"
#include "runtime/container/id_map.h"

namespace berth::test {
namespace {

std::string own_cgroup(std::string_view mounts, std::string_view cgroups, std::string_view controller) {
  return find_own_cgroup(mounts, cgroups, controller).value_or(OwnCgroup{}).folder;
}

TEST(Cgroups, AreFoundInEachLayout) {
  constexpr std::string_view v2 = "35 24 0:30 / /sys/fs/cgroup rw shared:9 - cgroup2 cgroup2 rw,nsdelegate\n";
  EXPECT_EQ(own_cgroup(v2, "0::/user.slice/a:b.scope\n", ""), "/sys/fs/cgroup/user.slice/a:b.scope");
  EXPECT_EQ(own_cgroup(v2, "0::/\n", ""), "/sys/fs/cgroup");
  EXPECT_EQ(own_cgroup(v2, "0::/\n", "memory"), "");

  constexpr std::string_view v1 =
      "40 30 0:33 / /sys/fs/cgroup/cpuset rw - cgroup cgroup rw,cpuset\n"
      "41 30 0:34 /outer /sys/fs/cgroup/cpu,cpuacct rw - cgroup cgroup rw,cpu,cpuacct\n";
  EXPECT_EQ(own_cgroup(v1, "3:cpuset:/x\n2:cpu,cpuacct:/outer/in\n", "cpu"), "/sys/fs/cgroup/cpu,cpuacct/in");
  EXPECT_EQ(own_cgroup(v1, "2:cpu,cpuacct:/elsewhere\n", "cpu"), "");
}

TEST(IdMap, UsesTheFirstRangeThatIsLargeEnough) {
  constexpr std::string_view table = "other:100000:65536\nme:165536:1000\nme:0:65536\n1000:300000:65536\r\n";
  EXPECT_EQ(find_subordinate_range(table, "me", 1000), 300000);
  EXPECT_EQ(find_subordinate_range(table, "me", 1001), std::nullopt);
}

TEST(IdMap, MakesTheCallerTheDefaultUserAndNotRoot) {
  EXPECT_THAT(ranges_around_own_id(1234, 100000),
              testing::ElementsAre(IdRange{0, 100000, 1000}, IdRange{1000, 1234, 1}, IdRange{1001, 101000, 64535}));
}

}  // namespace
}  // namespace berth::test
