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
              fails(0, "kept back key, ignored until the rules changed"));
  EXPECT_EQ(out("push --force --json | jq -c .kept_back; push --unignored --dry-run >&2; push >&2; X ls | xargs"),
            "[\"key\"]\na d\n");
  EXPECT_EQ(out("berth new -n next >&2; berth sync push p next: >&2; berth x next -- ls | xargs"), "a d\n");
  EXPECT_EQ(sh("echo 2 >p/a; S 'echo 3 >a'; push --unignored").status, 3);
  EXPECT_EQ(out("echo 3 >p/a; push >&2; X cat key"), "key\n");
  EXPECT_THAT(sh("ln -sf a p/.berthignore; push"), fails(1, ".berthignore is a symlink"));
}

TEST_F(SyncVerbs, KeepsBackWhatWasMadeSinceTheLastSyncOrOverlookedByOne) {
  run("printf '*.key\\nout/\\n' >p/.gitignore; push; mkdir p/out; touch p/d/new.key p/out/f; : >p/.gitignore");
  EXPECT_THAT(sh("push --exclude d --exclude out; pull --no-gitignore; push"), fails(0, "kept back d/new.key, out/,"));
  EXPECT_THAT(sh("mv p/d/new.key p/out .; push; mv new.key p/d; push"), fails(0, "kept back d/new.key,"));
  EXPECT_EQ(out("X find . -name '*.key' -o -name out"), "");
}

TEST_F(SyncVerbs, KeepsBackInAFolderAboveOrWithinTheOneThatWasSynced) {
  run("git init -q p; echo /d/key >p/.gitignore; touch p/d/key; push; : >p/.gitignore");
  EXPECT_THAT(sh("berth sync push p/d box:/within"), fails(0, "kept back key,"));
  EXPECT_THAT(
      sh("mkdir -p top/q; cd top; echo key | tee q/key >q/.gitignore; berth sync push q box:/q; rm q/.gitignore; "
         "berth sync push . box:/above"),
      fails(0, "kept back q/key,"));
}

TEST_F(SyncVerbs, LetsGoOfWhatGitTracksUnlessBerthignoreNamedIt) {
  run(R"(cd p; git init -q; echo 'out/' >.gitignore; echo key >.berthignore; mkdir out; touch key out/{added,other}; cd ..
         push; rm p/.*ignore; push; git -C p add key out/added)");
  EXPECT_THAT(sh("push"), fails(0, "kept back key, out/other,"));
  EXPECT_EQ(out("X ls out"), "added\n");
}

TEST_F(SyncVerbs, SendsNoSecretWhenAWatchedFolderGoesToAnOlderBranch) {
  run(R"(cd p; git init -q; commit() { git add .; git -c user.name=t -c user.email=t@example.org commit -qm "$1"; }
         echo old >a; commit old; git branch old; echo .env >.gitignore; echo new >a; commit new; echo key >.env)");
  const Job pushing = start("push --watch --delete --unignored");
  run("await X grep -qs new a; git -C p checkout -q old; await S 'grep -q old a && test ! -e .gitignore'");
  EXPECT_EQ(out("X ls -A | xargs"), "a d\n");
}

TEST_F(SyncVerbs, WatchesAllThatTheRulesDependOn) {
  run(R"(git init -q main; git -C main -c user.name=t -c user.email=t@example.org commit -q --allow-empty -m first
         git -C main worktree add -q ../tree; mkdir tree/sub dotfiles; touch tree/sub/{added,excluded,above,user,set,own}
         echo added >tree/.gitignore; echo excluded >main/.git/info/exclude; echo above >tree/.berthignore
         printf 'own\n.gitignore\n' >tree/sub/.gitignore
         printf 'user\nset\n' >dotfiles/ignore; ln -s dotfiles/ignore link; git config --global core.excludesFile "$PWD/link")");
  Job pushing = start("berth sync push tree/sub box: --watch 2>&1");
  pushing.out.read_until("7 ignored\n");
  run("git -C tree add -f sub/added; await X test -e added");
  for (const auto& [change, kept_back] : {std::pair(": >main/.git/info/exclude", "excluded,"),
                                          {"rm tree/.berthignore", "above, excluded,"},
                                          {"echo set >dotfiles/ignore", "above, excluded, user,"},
                                          {"git config --global --unset core.excludesFile", "above, excluded, set,"},
                                          {"echo .gitignore >tree/sub/.gitignore", "own,"}}) {
    run(change);
    pushing.out.read_until(kept_back);
  }
}

TEST_F(SyncVerbs, WatchesTheHostsRulesWhilePulling) {
  run("echo late >p/.berthignore; S 'touch early late'");
  const Job pulling = start("pull --watch");
  run("await test -e p/early; test ! -e p/late; : >p/.berthignore; await test -e p/late");
}

TEST_F(SyncVerbs, ForgetsTheBaselinesOfRemoteSandboxesThatAreLongUnused) {
  define("afar() { BERTH_API=$(daemon_url) BERTH_TOKEN=$(cat home/token) berth \"$@\"; }");
  run(R"(for name in far next; do berth new -n $name; done; afar sync push p box:; push; afar sync push p far:
         find home/sync -exec touch -d '1 year ago' {} +
         for n in {1..99}; do mkdir home/sync/$n; touch -d '1 week ago' home/sync/$n/last-used; done
         afar sync push p next:; echo 2 >p/a)");
  EXPECT_EQ(number("ls home/sync | wc -l"), 101);
  EXPECT_EQ(sh("push").status, 0);
  EXPECT_THAT(sh("afar sync push p far:"), fails(3, "in conflict"));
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

TEST_F(RunWithFolders, SendsNoSecretThatAnEarlierJobHasTakenOutOfTheRules) {
  run("mkdir p q; echo key | tee {p,q}/key {p,q}/.gitignore");
  run("berth run --in p --out .:p --out .:q -- sh -c ': >.gitignore'");
  for (const std::string folder : {"p", "q"}) {
    EXPECT_THAT(sh("berth run --in " + folder + " -- test ! -e key"), fails(0, "kept back key,")) << folder;
  }
  EXPECT_EQ(out("berth run --in p --unignored -- cat key"), "key\n");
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
  run("mkdir p; echo 1 | tee p/both p/mine p/theirs; berth run -- true");
  Job job = start("berth run -n job --in p --out .:p -- sh -c 'echo ready; read -r _; echo guest | tee both >theirs'");
  job.out.read_until("ready\n");
  run("echo host | tee p/both p/mine");
  EXPECT_THAT(job.finish(), AllOf(fails(125, "p/both was changed here meanwhile"), fails(125, "berth rm job"),
                                  Not(fails(125, "p/mine"))));
  EXPECT_EQ(out("cat p/both p/mine p/theirs; berth stop job; berth start job; berth x job -- cat both"),
            "host\nhost\nguest\nguest\n");
  EXPECT_THAT(sh("berth run --out unbuilt:p -- false"), AllOf(fails(1, "left no unbuilt"), Not(fails(1, "stays"))));
  EXPECT_THAT(sh("berth run --out typo:p -- true"), fails(125, "stays"));
}

}  // namespace
}  // namespace berth::test
