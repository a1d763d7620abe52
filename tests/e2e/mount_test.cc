// Folders of the host that a sandbox sees.

#include <unistd.h>

#include "base/text.h"
#include "world.h"

namespace berth::test {
namespace {

class Mounts : public World {
 protected:
  void SetUp() override {
    World::SetUp();
    if (!has_fuse()) GTEST_SKIP() << "this user cannot open /dev/fuse";
    run("mkdir shared kept; echo original >kept/file");
    // Under root, the folder's owner is not the daemon's user.
    if (::geteuid() == 0) run("chown 4321:4322 shared");
    define(R"sh(git() { command git -c safe.directory='*' -c user.name=Test -c user.email=test@example.test "$@"; }
                export GIT_CONFIG_GLOBAL=$PWD/gitconfig; printf '[safe]\ndirectory=*\n' >gitconfig
                hand_over() { chown -R --reference shared shared; }
                new_box() { hand_over; berth new -n box -v shared:/work -v kept:/data/kept:ro "$@" >/dev/null; }
                # Prints each line of its input that succeeds as a command of the guest's root.
                allowed() { X=$(cat); as_root bash -c 'while read -r line; do (eval "$line") &>/dev/null && echo "$line"; done <<<"$0"; true' "$X"; })sh");
  }

  static bool has_fuse() { return on_vms() || ::access("/dev/fuse", R_OK | W_OK) == 0; }
};

TEST_F(Mounts, GiveAllToTheOwnerAndNothingThatGrantsRights) {
  run(R"(echo old >shared/was-setuid; new_box; chmod 4755 shared/was-setuid
         X sh -c 'mkdir d; echo a >d/user; ln -s d link; mkfifo fifo'
         as_root sh -c 'echo b >d/root; chown 0:0 d/root; cp /bin/true setuid; chmod 6755 setuid d; ./setuid')");
  if (has_several_users()) run("berth x box -u 7 -- sh -c 'echo c >d/other; echo c >>d/user'");
  EXPECT_EQ(out(R"sh(allowed <<'END'
mknod null c 1 3
mknod whiteout c 0 0
ln was-setuid copy
python3 -c 'import os; os.setxattr("setuid", "security.capability", b"\1\0\0\2" + b"\xff" * 16)'
echo new >>was-setuid
END)sh"),
            "echo new >>was-setuid\n");
  EXPECT_EQ(out("find shared -perm /6000 -o -type c; find shared -printf '%U:%G\\n' | sort -u"),
            out("stat -c %u:%g shared"));
  EXPECT_EQ(out("X stat -c %u . d/root"), out("X id -u; X id -u"));
}

TEST_F(Mounts, AreReadOnlyWhenAskedAndLeadNowhereElse) {
  run("echo secret >secret; ln -s ../secret shared/up; ln -s $PWD/secret shared/absolute; new_box");
  EXPECT_EQ(out(R"(allowed <<'END'
cat /data/kept/file
mount -o remount,rw /data/kept; echo x >>/data/kept/file
test -w /data/kept/file
touch /data/kept/new
chmod 777 /data/kept/file
rm /data/kept/file
mv /data/kept/file /data/kept/moved
mkdir /data/kept/folder
cat up
cat absolute
END)"),
            "cat /data/kept/file\n");
  EXPECT_EQ(out("ls kept; cat kept/file"), "file\noriginal\n");
}

TEST_F(Mounts, GuardRepositoriesAndStillLetGitCommit) {
  run(R"(git init -q shared; git init -q shared/deep/er; git -C shared config core.hooksPath tools/hooks
         mkdir -p shared/{tools/hooks,linked,.git/modules/lib/hooks}; echo 'gitdir: x' >shared/linked/.git
         echo '/*/' >shared/.gitignore; cp shared/.git/config shared/.git/modules/lib
         new_box; git -C shared config replaced.by rename; hand_over; cp shared/.git/config config)");
  EXPECT_EQ(out(R"sh(allowed <<'END'
echo x >>.git/config
truncate -s0 .git/config
chmod 666 .git/config
rm .git/config
touch x; mv x .git/config
mv .git/config y
ln .git/config alias
touch .git/config.lock
touch .git/commondir
touch .git/hooks/pre-commit
mv .git/hooks .git/old
mv .git old
chmod 0 .git
touch HEAD
echo x >>.git/modules/lib/config
mv .git/modules/lib lib
ln -s /work .git/modules/new
ln -s config .git/COMMIT_EDITMSG
ln -s .git/config link; mv link .git/FETCH_HEAD
mkdir logs; ln -s ../config logs/HEAD; mv -T logs .git/logs
touch deep/er/.git/hooks/pre-commit
mv deep shallow
echo x >linked/.git
touch tools/hooks/pre-commit
mv tools other
mkdir -p e; python3 -c 'import ctypes; exit(ctypes.CDLL(None).renameat2(-100, b"e", -100, b".git", 2))'
END
cmp config shared/.git/config)sh"),
            "");
  run(R"(X sh -ec 'git checkout -qb config; git add .; git -c user.name=a -c user.email=a@b commit -qm inside; git gc -q
                   git clone -q . own; git -C own config a.b c; mv own mine; rm -rf mine')");
  EXPECT_EQ(out("git -C shared log --format=%s; git -C shared fsck"), "inside\n");
  run("git -C shared remote add origin .; git -C shared update-ref refs/remotes/origin/new HEAD; hand_over; X git "
      "checkout -q new");
}

TEST_F(Mounts, ShowEachChangeOfTheHostAtOnce) {
  run("mkdir shared/d; echo 0 >shared/d/file; new_box");
  Job reader = start("X sh -c 'while read -r name; do cat $name 2>/dev/null || echo none; done'");
  const auto read_after = [&](const std::string& change) {
    run("cd shared; " + change);
    reader.in.send("d/file\n");
    return reader.out.read_line();
  };
  for (const auto& [change, seen] : {std::pair(":", "0"),
                                     {"echo 1 >d/file", "1"},
                                     {"echo longer >new; mv new d/file", "longer"},
                                     {"rm d/file", "none"},
                                     {"echo 2 >d/file", "2"},
                                     {"mv d old; mkdir d; echo 3 >d/file", "3"},
                                     {"rm -r d; ln -s old d", "2"}}) {
    EXPECT_EQ(trim(read_after(change)), seen) << change;
  }
}

TEST_F(Mounts, ReadAFileThatTheHostKeepsReplacing) {
  run("echo whole >shared/file; new_box");
  const Job writer = start(R"(cd shared; python3 -c 'import os
while True:
    with open("new", "w") as new: new.write("whole\n")
    os.rename("new", "file")')");
  EXPECT_EQ(out("X cat $(yes file | head -300) | uniq -c | xargs"), "300 whole\n");
}

TEST_F(Mounts, BehaveLikeAPlainFolder) {
  run(
      fmt::format("new_box; X sh -c 'mkdir /tmp/plain random; exec python3 - 1 {} /tmp/plain random' "
                  "<$FIXTURES/random_changes.py",
                  on_vms() ? 1000 : 4000));
  run(R"sh(head -c 5M /dev/urandom >shared/big; X dd if=big of=copy bs=2M conv=fsync status=none; cmp shared/{big,copy}
         mkdir shared/many; (cd shared/many; seq 3000 | xargs touch); X ls many | sort -n | cmp - <(seq 3000)
         X flock copy sh -c '! flock -n copy true'; X df . >/dev/null
         X python3 -c 'import sqlite3; sqlite3.connect("db").executescript("pragma journal_mode=wal; create table t(a)")')sh");
}

TEST_F(Mounts, OutliveTheDaemonAndEndWithTheSandbox) {
  define(R"sh(helpers() { pgrep -f "^berthd mount-helper $PWD/"; })sh");
  run(R"(mkdir shared/inner; new_box -v kept:/work/inner:ro
         X sh -c '(until test -e go; do sleep 0.01; done; cp inner/file done) >/dev/null 2>&1 &'
         kill_daemon; touch shared/go; await test -s shared/done; berth up)");
  if (has_cgroups()) run("berth pause box; berth resume box; X test -e done");
  if (on_vms()) {
    EXPECT_THAT(sh("berth fork box child"), fails(3, "its mounts hold open; stop it first"));
    EXPECT_THAT(sh("berth suspend box"), fails(3, "its mounts hold open"));
  } else {
    run("berth fork box child; berth x child -- test -e done; berth rm child");
  }
  run("helpers; berth stop box; await not helpers; mv kept moved");
  EXPECT_THAT(sh("berth start box"), fails(3, "kept: No such file"));
  EXPECT_THAT(sh("ln -s moved kept; berth start box"), fails(3, "through a symlink"));
  run("await not helpers; rm kept; mv moved kept; berth start box; X test -e inner/file");
  EXPECT_THAT(sh("for pid in $(helpers); do kill_and_wait $pid; done; berth x box -w / -- cat /work/done"),
              fails(1, "cat: "));
}

class MountRequests : public World {};

TEST_F(MountRequests, AreRefusedWithTheReason) {
  run("mkdir d; touch file; berth up");
  for (const auto& [flags, reason] : {std::pair("-v missing:/a", "No such file"),
                                      {"-v file:/a", "not a folder"},
                                      {"-v .:/a", "token and secrets"},
                                      {"-v /:/a:ro", "token and secrets"},
                                      {"-v d:/", "needs its own"},
                                      {"-v d:/a/../proc/x", "needs its own /proc"},
                                      {"-v d:/run", "needs its own /run/berth"},
                                      {"-v d:/a -v d://a/", "both be mounted on /a"},
                                      {"$(seq -f '-v d:/%g' 17)", "at most 16"}}) {
    EXPECT_THAT(sh(std::string("berth new ") + flags), fails(1, reason));
  }
  if (::access("/dev/fuse", W_OK) != 0) EXPECT_THAT(sh("berth new -v d:/a"), fails(1, "sudo chmod 666 /dev/fuse"));
}

}  // namespace
}  // namespace berth::test
