// What a container can and cannot reach.

#include <unistd.h>

#include "world.h"

namespace berth::test {
namespace {

using Isolation = WorldWithBox;

TEST_F(Isolation, GivesASandboxNamespacesOfItsOwn) {
  run("berth new -n other");
  EXPECT_EQ(number(R"(list='readlink /proc/self/ns/user /proc/self/ns/mnt /proc/self/ns/pid /proc/self/ns/ipc
                            /proc/self/ns/uts /proc/self/ns/net /proc/self/ns/cgroup'
                      { $list; X $list; berth x other -- $list; } | sort -u | wc -l)"),
            21);
  EXPECT_EQ(out("X ps -eo comm="), ".berth-agent\nps\n");
  EXPECT_EQ(out("X uname -n"), "box\n");
  EXPECT_THAT(sh("X touch /work/mine /tmp/mine; berth x other -- ls /work/mine"), fails(2, "No such file"));
}

TEST_F(Isolation, NeverMakesTheGuestsRootTheHosts) {
  EXPECT_EQ(out("as_root id -u"), "0\n");
  EXPECT_THAT(out("grep -E '^(Uid|Gid|Groups)' /proc/$(agent_pid)/status"), Not(ContainsRegex("\\s0\\s")));
  EXPECT_EQ(out("as_root grep -E 'NoNewPrivs|Seccomp:' /proc/self/status"), "NoNewPrivs:\t1\nSeccomp:\t2\n");
}

TEST_F(Isolation, RefusesDangerousSystemCalls) {
  EXPECT_THAT(sh("as_root unshare --user true"), fails(1, "not permitted"));
  EXPECT_THAT(sh("as_root python3 -c 'import socket; socket.socket(socket.AF_VSOCK)'"), fails(1, "not permitted"));
  EXPECT_THAT(sh("as_root python3 -c 'import socket; socket.socket(socket.AF_PACKET)'"), fails(1, "not implemented"));
  EXPECT_EQ(sh("as_root mount -o remount,rw /usr").status, 32);
  EXPECT_THAT(sh("as_root mknod /tmp/disk b 8 0"), fails(1, "not permitted"));
}

TEST_F(Isolation, HasALoopbackThatIsNotTheHosts) {
  run("X python3 -c 'import socket; s = socket.create_server((\"localhost\", 80)); "
      "socket.create_connection((\"localhost\", 80))'");
  EXPECT_THAT(sh("X curl -sS $(daemon_url)/healthz"), fails(7, "Failed to connect"));
}

TEST_F(Isolation, ShowsNothingPrivateOfTheHost) {
  EXPECT_EQ(out("as_root find /root /home /run /tmp /var /opt /mnt /srv -not -type d -not -type l"), "");
  EXPECT_EQ(sh("as_root ls -d /etc/passwd /etc/{shadow,ssh,ssl/private,machine-id,apt} $PWD").out, "/etc/passwd\n");
  EXPECT_THAT(out("berth down; export HOST_SECRET=hidden; berth run -- env"), Not(HasSubstr("hidden")));
}

TEST_F(Isolation, KeepsTheHostsPermissionsInUsr) {
  if (!path_exists("/usr/src/root-only")) GTEST_SKIP() << "only root can put a file in /usr, by way of tests/as";
  for (const std::string folder : {"/usr/src", "/usr/local"}) {
    EXPECT_EQ(out("as_root cat " + folder + "/public"), "public\n");
    for (const char* file : {"/root-only", "/root-only-folder/file"}) {
      EXPECT_THAT(sh("as_root cat " + folder + file), fails(1, "Permission denied"));
      // Each would have the overlay copy the file up.
      EXPECT_EQ(sh("f=" + folder + file + "; as_root sh -c \"chmod 644 $f; chown 0 $f; mv $f $f.2; cat $f $f.2\"").out,
                "");
    }
  }
}

TEST_F(Isolation, WritesNothingThroughToTheHost) {
  EXPECT_THAT(sh("as_root touch /usr/bin/intruder"), fails(1, "Read-only"));
  EXPECT_THAT(sh("as_root sh -c 'echo >>/.berth-agent'"), fails(2, "cannot create"));
  run(R"(printf '#!/bin/sh\necho installed' | as_root install /dev/stdin /usr/local/bin/berth-test-tool)");
  EXPECT_EQ(out("X berth-test-tool"), "installed\n");
  EXPECT_FALSE(path_exists("/usr/local/bin/berth-test-tool"));
  EXPECT_EQ(sh("berth run -- berth-test-tool").status, 127);
}

TEST_F(Isolation, LeavesTheGuestNoWayToItsAgent) {
  EXPECT_EQ(out("as_root find / -regex '/\\(proc\\|sys\\|usr\\)' -prune -o -type s -print"), "");
  EXPECT_THAT(out("X cat /proc/net/unix /proc/net/tcp"), Not(ContainsRegex("@|:[0-9A-F]{4} ")));
  for (const std::string user : {"X", "as_root"}) {
    EXPECT_THAT(sh(user + " cat /proc/1/fd/3"), fails(1, "Permission denied"));
    EXPECT_THAT(sh(user + " cat /proc/1/mem"), fails(1, "Permission denied"));
  }
  EXPECT_EQ(out("as_root sh -c 'kill -KILL 1; kill -STOP 1'; X echo alive"), "alive\n");
}

TEST_F(Isolation, KeepsTheDefaultUserFromRoot) {
  if (!has_several_users()) GTEST_SKIP() << without_users;
  EXPECT_THAT(sh("X touch /etc/passwd"), fails(1, "Permission denied"));
  EXPECT_THAT(sh("X kill 1"), fails(1, "not permitted"));
  EXPECT_EQ(out("as_root install -m 4755 /usr/bin/id /tmp/id; X /tmp/id -u"), "1000\n");
}

TEST_F(Isolation, LetsTheHostsToolsWork) {
  EXPECT_EQ(out(R"sh(X bash -ec 'git init -q repo; cd repo; echo "int main() { return 0; }" >a.c; cc a.c; ./a.out
                     git add a.c; git -c user.name=t -c user.email=t@berth.test commit -qm first; git log --format=%s
                     touch ~/file; awk "BEGIN { print 1 + 1 }"
                     python3 -c "import multiprocessing as m, ssl
print(m.Pool(2).map(abs, [-3]), ssl.create_default_context().cert_store_stats()[\"x509\"] > 0)"')sh"),
            "first\n2\n[3] True\n");
}

}  // namespace
}  // namespace berth::test
