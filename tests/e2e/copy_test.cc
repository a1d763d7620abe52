// berth cp, and berth fs.

#include "cutting_proxy.h"
#include "world.h"

namespace berth::test {
namespace {

class Copy : public WorldWithBox {
 protected:
  void SetUp() override {
    WorldWithBox::SetUp();
    define(R"sh(survey='cd "$0" && find . ! -type s -printf "%p %y %m %n %T@ %l\0" | LC_ALL=C sort -z
                       find . -type f -print0 | LC_ALL=C sort -z | xargs -0 md5sum')sh");
  }
};

TEST_F(Copy, KeepsAllThatCpKeepsInEveryDirection) {
  run(R"sh(mkdir -p tree/{empty,sub,closed}; cd tree
           echo one >sub/first; ln sub/first second; head -c 3M /dev/urandom >large; ln large sub/large; : >nothing
           ln -s ../../outside sub/up; ln -s /etc/passwd absolute; mkfifo pipe
           for name in $'new\nline' $'\xff\xfe' ' -x ' 'a:b' $'\e[2J' "$(printf 'n%.0s' {1..255})"; do echo "$name" >"$name"; done
           echo kept >closed/f; chmod 775 sub sub/first; chmod 555 closed; chmod 400 nothing
           python3 -c 'import socket; socket.socket(socket.AF_UNIX).bind("socket")'
           touch -h -d '1969-01-02 03:04:05.678' sub/first sub/up empty .)sh");
  const std::string original = out(R"(sh -c "$survey" tree)");
  EXPECT_THAT(sh("berth cp tree box:"), fails(0, "tree/socket is a socket"));
  EXPECT_EQ(out(R"(X sh -c "$survey" tree)"), original);
  EXPECT_EQ(out("X find tree ! -user $(X id -un)"), "");
  EXPECT_EQ(out(R"(berth cp box:tree back; berth cp box:tree/. back; sh -c "$survey" back)"), original);
  EXPECT_EQ(out(R"(berth new -n two >&2; berth cp box:tree two:/tmp/t; berth x two -- sh -c "$survey" /tmp/t)"),
            original);
  run("chmod -R u+w tree back");
}

TEST_F(Copy, PlacesThingsAsCpDoes) {
  run("mkdir d; echo 1 >d/f; echo 2 >g; ln -s d link; X mkdir there");
  run("berth cp d box:new; berth cp d/ g box:there; berth cp d/. box:there; berth cp link box:there/; berth cp g :h");
  EXPECT_EQ(out("X find . -type f | sort | xargs"), "./h ./new/f ./there/d/f ./there/f ./there/g ./there/link/f\n");
  EXPECT_EQ(out("berth cp d box:/top; berth cp g 'box:~'; X sh -c 'cat /top/f ~/g'"), "1\n2\n");
  EXPECT_THAT(sh("berth cp g box:none/"), fails(1, "no folder none/"));
  EXPECT_THAT(sh("berth cp g box:none/g"), fails(1, "/work/none: No such file"));
  EXPECT_THAT(sh("berth cp box:none ."), fails(1, "cannot read none"));
  EXPECT_THAT(sh("berth cp none g box:/tmp || berth fs stat /tmp/g"), fails(0, "cannot read none"));
  EXPECT_THAT(sh("berth cp d box:h"), fails(1, "/work/h"));
  EXPECT_THAT(sh("berth cp box:new box:new/deeper"), fails(1, "into itself"));
  EXPECT_THAT(sh("berth cp g g box:h"), fails(1, "must be a folder"));
  EXPECT_THAT(sh("berth cp g d"), fails(2, "NAME:PATH"));
  EXPECT_THAT(sh("berth cp box:h /dev/null"), fails(1, "/dev/null"));
  EXPECT_THAT(sh("ln -s g to-g; berth cp box:new/f to-g"), fails(1, "to-g is a symlink"));
  EXPECT_THAT(sh("berth cp -u nobody2 g box:"), fails(1, "no such user: nobody2"));
}

TEST_F(Copy, FetchesTheContentOfASymlinkAProcFileAndAFileOverEightGigabytes) {
  run("berth cp box:/etc/os-release box:/proc/version box:/proc/kallsyms box:/sys/class/net/lo/mtu .");
  run("test ! -L os-release; X cat /etc/os-release /proc/version | cmp - <(cat os-release version); X cat "
      "/proc/kallsyms | cmp - "
      "kallsyms");
  EXPECT_EQ(out("cat mtu"), "65536\n");
  run("X sh -c 'echo start >huge; truncate -s 9G huge; echo end >>huge; truncate -s 10G huge'; berth cp box:huge .; "
      "berth cp huge box:again");
  const std::string look =
      "stat -c %s $0; head -c 6 $0; tail -c +9663676417 $0 | head -c 4; [ $(stat -c %b $0) -lt 999 ]";
  EXPECT_EQ(out("sh -c '" + look + "' huge"), "10737418240\nstart\nend\n");
  EXPECT_EQ(out("X sh -c '" + look + "' again"), "10737418240\nstart\nend\n");
}

TEST_F(Copy, TakesPathsBeyondTheKernelsLongest) {
  run(R"(python3 -c 'import os
for _ in range(1500): os.mkdir("deep"); os.chdir("deep")
open("f", "w").write("bottom")'
         ulimit -Sn 256; berth cp deep box:; berth cp box:deep back; berth sync pull box:deep synced)");
  EXPECT_EQ(out("find back synced -name f -printf '%d %s '; berth fs rm -r deep; X ls"), "1500 6 1500 6 ");
}

TEST_F(Copy, SharesOneViewWithCommands) {
  EXPECT_EQ(out("echo seen >f; berth cp f box:/dev/shm; X cat /dev/shm/f"), "seen\n");
}

TEST_F(Copy, LeavesTheOldFileWhenTheLinkBreaks) {
  run("mkdir here; head -c 20M /dev/urandom >f; echo old >here/g; berth cp f box:g; X sh -c 'echo old >f'");
  const CuttingProxy proxy(daemon_port(), 5'000'000, 3);
  const std::string remote =
      fmt::format("export BERTH_API=http://127.0.0.1:{} BERTH_TOKEN=$(cat home/token)\n", proxy.port());
  EXPECT_THAT(sh(remote + "berth cp f box:"), fails(1, "lost while copying f"));
  EXPECT_THAT(sh(remote + "berth cp box:g here"), fails(1, "lost while copying g"));
  run("await not X pgrep berth-files");
  EXPECT_EQ(out("X sh -c 'ls -A; cat f'; ls -A here; cat here/g"), "f\ng\nold\ng\nold\n");
}

TEST_F(Copy, LeavesTheOldFileWhenTheDiskIsFull) {
  // Its /dev is a tmpfs of 1 MiB.
  if (on_vms()) {
    run(R"(as_root python3 -c 'import ctypes; assert ctypes.CDLL(None).mount(None, b"/dev", None, 32, b"size=1m") == 0')");
  }
  ASSERT_EQ(out("X df --output=size /dev | tail -1 | xargs"), "1024\n");
  run("head -c 30M /dev/urandom >f; mkdir d; head -c 4M f | split -b 4k - d/; as_root sh -c 'mkdir /dev/x; echo old "
      ">/dev/x/f'");
  EXPECT_THAT(sh("berth cp -u root f box:/dev/x"), fails(1, "cannot write /dev/x/f: No space left"));
  EXPECT_THAT(out("api PUT '/vms/box/cp?path=/dev/x/f' -T f"), HasSubstr("cannot write /dev/x/f: No space left"));
  EXPECT_EQ(out("X sh -c 'ls -A /dev/x; cat /dev/x/f'"), "f\nold\n");
  EXPECT_THAT(sh("berth cp -u root d box:/dev/x"), fails(1, "No space left"));
  EXPECT_EQ(out("X find /dev/x/d -type f ! -size 4096c"), "");
}

TEST_F(Copy, KeepsTheOwnerOfWhatItOverwritesAndCarriesTheMode) {
  if (!has_several_users()) GTEST_SKIP() << without_users;
  run("as_root sh -c 'echo old >f; chown 7:8 f; chmod 600 f'; echo new >f; chmod 4750 f; berth cp f box:");
  EXPECT_EQ(out("as_root stat -c '%u:%g %a %s' f"), "7:8 750 4\n");
  EXPECT_EQ(out("api PUT '/vms/box/cp?path=f' -d longer; as_root stat -c '%u:%g %a %s' f"), "7:8 750 6\n");
  EXPECT_EQ(out("as_root chmod 6755 f; berth cp box:f back; stat -c '%u %a' back"), out("echo $UID 755"));
}

TEST_F(Copy, HasOnlyTheRightsOfItsUserAndCopiesTheRest) {
  if (!has_several_users()) GTEST_SKIP() << without_users;
  run("echo x >f; X sh -c 'mkdir d; ln -s /etc planted; echo 1 >d/a; echo 2 >d/b; echo 3 >d/c; chmod 0 d/b'");
  EXPECT_THAT(sh("berth cp f box:planted"), fails(1, "cannot write /etc/f: Permission denied"));
  EXPECT_THAT(sh("berth cp box:d ."), fails(1, "cannot read d/b: Permission denied"));
  EXPECT_EQ(out("cat d/*; berth cp -u root f box:/etc; X stat -c %U /etc/f"), "1\n3\nroot\n");
}

TEST_F(Copy, ShowsProgressOnlyOnATerminal) {
  // The copy is held until it counts as a long one.
  run(R"sh(head -c 50M /dev/zero >f; berth cp f box: 2>quiet; test ! -s quiet
           python3 - <<'END'
import os, pty, select, signal
pid, terminal = pty.fork()
if pid == 0: os.execlp("sh", "sh", "-c", "while berth cp f box:; do :; done")
seen = b""
while b"% " not in seen:
    os.killpg(pid, signal.SIGSTOP) if os.getpgid(pid) == pid else None
    select.select([], [], [], 0.1)
    os.killpg(pid, signal.SIGCONT)
    if select.select([terminal], [], [], 0.002)[0]: seen += os.read(terminal, 999)
os.killpg(pid, signal.SIGKILL)
assert b"of 50 MiB" in seen, seen
END)sh");
}

TEST_F(Copy, ListsMakesMovesAndRemoves) {
  run(R"(berth fs mkdir -p box a/b; berth fs mkdir -m 700 box:a/c; X sh -c 'printf 123 >a/f; ln -s f "a/$0"' $'\e[2J')");
  EXPECT_EQ(out("berth fs ls a --json | jq -r '.[1:][] | [.name, .type, .mode] | join(\" \")'"),
            "b directory 0755\nc directory 0700\nf file 0644\n");
  EXPECT_THAT(out("berth fs ls box a"), HasSubstr("\\x1b[2J -> f"));
  EXPECT_EQ(out("berth fs mv box:a/f box:a/g; berth fs stat box /work/a/g --json | jq .size"), "3\n");
  EXPECT_THAT(sh("berth fs mv a/g a/b"), fails(3, "File exists"));
  EXPECT_THAT(sh("berth fs mkdir a"), fails(3, "File exists"));
  EXPECT_THAT(sh("berth fs rm a"), fails(3, "not empty"));
  EXPECT_THAT(sh("berth fs stat none"), fails(1, "none: No such file"));
  EXPECT_THAT(sh("berth fs rm -r /"), fails(1, "cannot remove /"));
  EXPECT_EQ(out("X ln -s a l; berth fs rm -r l/; X ls; berth fs rm -r a; X ls"), "a\n");
}

}  // namespace
}  // namespace berth::test
