// berth sync, and run --in and --out.

#include "world.h"

namespace berth::test {
namespace {

class SyncVerbs : public WorldWithBox {
 protected:
  void SetUp() override {
    WorldWithBox::SetUp();
    define(R"(push() { berth sync push p box:/work "$@"; }; pull() { berth sync pull box:/work p "$@"; }
              S() { X bash -ec "$1"; })");
    run("mkdir -p p/d; echo 1 >p/a; echo 1 >p/d/b");
  }
};

TEST_F(SyncVerbs, CopiesWhatChangedAtTheSourceAndKeepsWhatChangedAtTheDestination) {
  EXPECT_EQ(out("push --dry-run; X ls"),
            "copy     a\ncopy     d/\ncopy     d/b\n3 to copy (4 B), 0 to delete, 0 kept, 0 ignored\n");
  EXPECT_EQ(out("push; push"),
            "3 copied (4 B), 0 deleted, 0 kept, 0 ignored\n0 copied (0 B), 0 deleted, 0 kept, 0 ignored\n");
  EXPECT_EQ(out("echo host >p/a; S 'echo guest >d/b'; push"),
            "kept     d/b (changed only at the destination)\n1 copied (5 B), 0 deleted, 1 kept, 0 ignored\n");
  // Another spelling of the same two folders has the same baseline.
  EXPECT_EQ(out("cd p; berth sync pull box: ./ --json | jq -c .copied; cat a d/b; X cat a"),
            "[\"d/b\"]\nhost\nguest\nhost\n");
}

TEST_F(SyncVerbs, SeesEachOfManyEditsToTheSameSizeAndTime) {
  run(R"sh(for n in {10..49}; do
             echo $n >p/a; touch -d 2020-01-01 p/a; push; [ "$(S 'cat a')" = $n ]
             S "echo $n >d/b; touch -d 2020-01-01 d/b"; pull; [ "$(<p/d/b)" = $n ]
           done)sh");
}

TEST_F(SyncVerbs, AppliesNothingWhileThereIsAConflict) {
  run("S 'echo 2 >a'");
  const Result first = sh("push");
  EXPECT_THAT(first, fails(3, "1 path is in conflict"));
  EXPECT_EQ(first.out, "conflict a\n");
  EXPECT_EQ(out("S 'ls; cat a'"), "a\n2\n");
  EXPECT_EQ(out("push --force >&2; X cat a"), "1\n");
  run("echo 3 >p/a; S 'echo 4 >a; echo 5 >new'");
  for (const char* verb : {"push", "pull", "pull --dry-run"}) EXPECT_EQ(sh(verb).status, 3) << verb;
  EXPECT_EQ(out("ls p | xargs; S 'echo 3 >a'; pull"), "a d\n1 copied (2 B), 0 deleted, 0 kept, 0 ignored\n");
}

TEST_F(SyncVerbs, DeletesOnlyWhatIsUnchangedAndKnown) {
  run("mkdir p/e p/f; echo 1 >p/e/x; echo 1 >p/f/x; echo '*.o' >p/.gitignore; push; S 'echo 2 >a; echo 2 >d/built.o; "
      "echo 2 >e/new'; rm -r p/*");
  EXPECT_THAT(out("push"), HasSubstr("kept     f/ (deleted at the source)"));
  EXPECT_EQ(out("push --delete --force >&2; S 'find * | sort | xargs'"), "a d d/built.o e e/new\n");
}

TEST_F(SyncVerbs, DoesNotTakeAFolderThatCannotBeReadForAnEmptyOne) {
  if (!has_several_users()) GTEST_SKIP() << without_users;
  EXPECT_THAT(sh("push; X chmod 0 d; pull --delete"), fails(1, "/work/d cannot be read"));
  EXPECT_THAT(sh("berth sync pull box:/none p --delete"), fails(1, "no folder /none"));
  EXPECT_EQ(out("cat p/d/b"), "1\n");
}

TEST_F(SyncVerbs, TiesTheBaselineToTheSandboxAndNotItsName) {
  run("push; berth rm box; berth new -n box; pull --delete; await eval '[ $(ls home/sync | wc -l) = 1 ]'");
  EXPECT_EQ(out("cat p/a p/d/b"), "1\n1\n");
}

TEST_F(SyncVerbs, NeverBringsAnythingNamedGit) {
  run("push; S 'mkdir -p sub/.git .GIT/hooks; echo x | tee sub/.git/config d/.git .GIT/hooks/x; ln -s / sub/.Git'; "
      "pull --no-gitignore --force");
  EXPECT_EQ(out("cd p; find * -type f; ls -A . sub | xargs"), "a\nd/b\n.: a d sub sub:\n");
  EXPECT_EQ(out("git init -q p; berth sync push p box:/other >&2; X ls -A /other | xargs"), "a d sub\n");
}

TEST_F(SyncVerbs, GoesByTheHostsIgnoreRulesBothWays) {
  run(R"(cd p; git init -q; printf '\xef\xbb\xbf*.o\r\n\r\n.env\r\nbuild/\r\n' >.gitignore; echo b >d/.berthignore
         touch x.o tracked.o .env; git add -f tracked.o)");
  EXPECT_THAT(out("push --exclude /a"), HasSubstr("4 ignored"));
  EXPECT_EQ(out("S 'find . -type f | LC_ALL=C sort | xargs'"), "./.gitignore ./d/.berthignore ./tracked.o\n");
  run("S 'mkdir build; echo 2 | tee build/out y.o tracked.o .env new; echo new >.gitignore'; pull");
  EXPECT_EQ(out("cd p; ls | xargs; cat .env tracked.o"), "a d new tracked.o x.o\n2\n");
}

TEST_F(SyncVerbs, KeepsBackWhatTheSandboxHasTakenOutOfTheRules) {
  EXPECT_THAT(sh("echo key | tee p/.gitignore >p/key; push; S 'echo \\!key >.berthignore'; pull; push"),
              fails(0, "key is kept back"));
  EXPECT_EQ(out("push >&2; X ls | xargs; push --force >&2; X cat key"), "a d\nkey\n");
  EXPECT_THAT(sh("ln -sf a p/.berthignore; push"), fails(1, ".berthignore is a symlink"));
}

TEST_F(SyncVerbs, DeletesNothingForATmpfsThatARestartHasEmptied) {
  run("berth sync push p box:/dev/shm; berth stop box; berth start box; berth sync pull box:/dev/shm p --delete");
  EXPECT_EQ(out("cat p/a; berth sync push p box:/dev/shm >&2; X cat /dev/shm/a"), "1\n1\n");
}

TEST_F(SyncVerbs, ChangesAReadOnlyFolderAndPassesOverAHugeHole) {
  run("chmod 555 p/d; push; echo 2 >p/d/b; push; S 'echo 3 >d/b; truncate -s 2T hole'; pull; pull");
  EXPECT_EQ(out("cat p/d/b; stat -c %a p/d; X stat -c %a d; stat -c %s p/hole; chmod 755 p/d"),
            "3\n555\n555\n2199023255552\n");
}

TEST_F(SyncVerbs, WatchesEitherSideAndOutlivesTheDaemon) {
  Job pushing = start("push --watch --delete");
  Job pulling = start("pull --watch");
  run(R"(await X test -f d/b; mkdir -p p/new/deep; echo 1 >p/new/deep/f; rm p/a; await S 'test -f new/deep/f && test ! -e a'
         kill_daemon; S 'echo 2 >new/deep/g'; await test -f p/new/deep/g
         echo 3 >p/new/deep/g; await X grep -q 3 new/deep/g)");
  EXPECT_THAT(pushing.out.read_line(), HasSubstr("3 copied"));
}

using RunWithFolders = World;

TEST_F(RunWithFolders, RunsAJobInOneCommandWhateverItsStatus) {
  run(R"(cp -r "$FIXTURES/job" src; echo primes >src/.gitignore; mkdir results; echo stale >results/primes)");
  EXPECT_EQ(
      sh(R"(berth run --in src --in src:/second --out /work:results --out /second/primes.c:one -- sh -c 'make -s primes; git init -q; exit 7')"),
      (Result{.status = 7}));
  EXPECT_EQ(out("ls -A results one | xargs; head -c4 results/primes | tail -c3; names"),
            "one: primes.c results: .gitignore Makefile primes primes.c\nELF");
  EXPECT_THAT(sh("berth run --detach --out /work:results -- true"), fails(125, "--detach"));
  EXPECT_THAT(sh("berth run --in none -- true"), fails(125, "no folder"));
  EXPECT_EQ(out("names"), "");
}

TEST_F(RunWithFolders, WritesThroughNoSymlinkThatAJobHasSent) {
  EXPECT_THAT(sh("mkdir victim; berth run --out a:out --out b:out/logs/x -- sh -c 'mkdir a b; ln -s ../victim a/logs; "
                 "touch b/f'"),
              fails(125, "out/logs is a symlink"));
  for (const std::string verb : {"run --out b:out/logs -- true", "sync pull :b out/logs/", "cp :b/f out/logs"}) {
    EXPECT_THAT(sh("berth " + verb).err, HasSubstr("out/logs is a symlink")) << verb;
  }
  EXPECT_EQ(out("ls victim"), "");
}

TEST_F(RunWithFolders, KeepsTheSandboxIfTheHostHasChangedTheSameFile) {
  run("mkdir p; echo 1 | tee p/both p/mine p/theirs");
  Job job = start("berth run -n job --in p --out .:p -- sh -c 'echo ready; read -r _; echo guest | tee both >theirs'");
  job.out.read_until("ready\n");
  run("echo host | tee p/both p/mine");
  EXPECT_THAT(job.finish(), AllOf(fails(125, "p/both was changed here meanwhile"), fails(125, "berth rm job")));
  EXPECT_EQ(out("cat p/both p/mine p/theirs; berth stop job; berth start job; berth x job -- cat both"),
            "host\nhost\nguest\nguest\n");
  EXPECT_THAT(sh("berth run --out unbuilt:p -- false"), AllOf(fails(1, "left no unbuilt"), Not(fails(1, "stays"))));
  EXPECT_THAT(sh("berth run --out typo:p -- true"), fails(125, "stays"));
}

}  // namespace
}  // namespace berth::test
