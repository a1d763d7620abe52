// berth git.

#include "world.h"

namespace berth::test {
namespace {

class Git : public WorldWithBox {
 protected:
  void SetUp() override {
    WorldWithBox::SetUp();
    run(R"(git config --global user.name 'A Tester'; git config --global user.email tester@example.org
           git init -q -b main 'my %repo'; cd my*; echo 1 | tee a b; echo .env >.gitignore; git add .; git commit -qm first; git tag v1
           git checkout -qb topic; echo 2 >a; git commit -qam second)");
    define(R"(cd my*; push() { berth git push . 'box:/src/a %b' "$@"; }; pull() { berth git pull 'box:/src/a %b' .; }
              G() { berth x box -w '/src/a %b' -- bash -ec "$1"; })");
  }
};

TEST_F(Git, PushesHistoryBranchEditsAndIdentityButNoCredentials) {
  run(R"(git remote add origin https://me:hunter2@example.org/r; git config credential.helper hunter2; echo hunter2 >.env
         printf '#!/bin/sh\nexit 1' >.git/hooks/pre-push; chmod +x .git/hooks/pre-push; echo edit >a; rm b; echo 3 >new; push)");
  EXPECT_EQ(out("G 'git status -sb; git log --format=%s%d; git config user.name; git config user.email; cat a'"),
            "## topic\n M a\n D b\n?? new\nsecond (HEAD -> topic, host/topic)\nfirst (tag: v1, host/main)\nA "
            "Tester\ntester@example.org\nedit\n");
  EXPECT_EQ(sh("G 'grep -r hunter2 .'").status, 1);
}

TEST_F(Git, PullsCommitsAndChangesNothingElse) {
  run("push; G 'echo 3 >a; git commit -qam third; git tag planted; git branch other; git checkout -q --detach; git "
      "commit -q --allow-empty -m loose'");
  const std::string state =
      "find . -type f ! -path './.git/objects/*' ! -path '*/refs/remotes/berth/box/*' | sort | xargs md5sum";
  const std::string before = out(state);
  EXPECT_THAT(out("pull"),
              MatchesRegex("berth/box/DETACHED .* loose\nberth/box/other .* third\nberth/box/topic .* third\n"));
  EXPECT_EQ(out(state), before);
  EXPECT_THAT(sh("pull"), fails(0, "no new commits"));
}

TEST_F(Git, PushesAgainOnlyOnceTheSandboxsCommitsAreHome) {
  run("push; G 'echo 3 >a; git commit -qam third; echo uncommitted >b'");
  EXPECT_THAT(sh("push"), fails(3, "on no branch here"));
  EXPECT_THAT(sh("pull; push"), fails(3, "on no branch here"));
  run("git merge -q berth/box/topic; echo 4 >a; git commit -qam fourth; push; git commit -q --amend -m reworded; push");
  EXPECT_EQ(out("G 'git log -2 --format=%s; git status -s; cat a'"), "reworded\nthird\n M b\n4\n");
  EXPECT_THAT(sh("echo mine >b; push"), fails(3, "changed on both sides"));
  EXPECT_EQ(out("push --force >&2; G 'cat b'"), "mine\n");
}

TEST_F(Git, DeliversTheRevertOfWhatCameByGit) {
  run("push; G 'echo 3 | tee a >new; git rm -q b; git add .; git commit -qm third'; pull; git merge -q "
      "berth/box/topic");
  EXPECT_EQ(out("git revert --no-edit HEAD >&2; push >&2; G 'git status -s; ls; cat a'"), "a\nb\n2\n");
}

TEST_F(Git, LeavesTheSandboxsIndexAndTagsAlone) {
  run("push; G 'echo staged >a; git add a; echo more >a; git tag -f v1 HEAD'");
  EXPECT_THAT(sh("push"), fails(0, "keeps its own"));
  EXPECT_THAT(sh("git commit -q --allow-empty -m next; push"), fails(3, "staged changes"));
  EXPECT_EQ(out("G 'git show :a; git describe --tags'"), "staged\nv1\n");
  EXPECT_THAT(out("G 'git commit -qam mine'; push --force; G 'git log --all --format=%s'"), HasSubstr("mine"));
}

TEST_F(Git, FollowsABranchThatBecomesAFolderAndNamesWhatAPullDrops) {
  run("git branch fix; push; git branch -m fix fix/one; push; G 'git checkout -qb try; git commit -q --allow-empty -m "
      "lost'; pull");
  EXPECT_THAT(sh("G 'git reset -q HEAD~; git branch -m try/two'; pull"), fails(0, "berth/box/try was at"));
  EXPECT_EQ(out("git branch -r | xargs; G 'git branch -r | xargs'"),
            "berth/box/topic berth/box/try/two\nhost/fix/one host/main host/topic\n");
}

TEST_F(Git, NeitherBringsNorRunsAHookInTheWorkingTree) {
  run(R"(git config core.hooksPath .hooks; mkdir .hooks; printf '#!/bin/sh\ntouch ran' >.hooks/reference-transaction; chmod +x .hooks/*; push
         G 'echo planted >.hooks/pre-commit; git commit -q --allow-empty -m next'; berth sync pull 'box:/src/a %b' .; pull)");
  EXPECT_EQ(out("ls . .hooks | xargs"), ".: a b .hooks: reference-transaction\n");
}

TEST_F(Git, SendsNoSecretThatAMergeHasTakenOutOfTheRules) {
  run("push; echo hunter2 >.env; G 'git rm -q .gitignore; git commit -qm tidy'; pull; git merge -q berth/box/topic");
  EXPECT_THAT(sh("push --force; G 'test ! -e .env'"), fails(0, "kept back .env,"));
  EXPECT_EQ(out("push --unignored >&2; G 'cat .env'"), "hunter2\n");
}

TEST_F(Git, RefusesHistoryThatHoldsWhatBerthignoreNames) {
  run(R"(git checkout -q main; mkdir -p d/keys; echo hunter2 >d/keys/old; git add .; git commit -qm key; git rm -qr d
         git commit -qm gone; git checkout -q topic; mkdir d; echo /keys >d/.berthignore)");
  EXPECT_THAT(sh("push --force"), AllOf(fails(1, "holds d/keys/old,"), fails(1, "--ignored-history")));
  EXPECT_EQ(out("X ls -A / | grep -cx src || true"), "0\n");
  // What the sandbox has already is no reason to refuse again.
  run("push --ignored-history; git commit -q --allow-empty -m next; push");
  EXPECT_THAT(
      sh("git merge -q --no-commit main; mkdir d/keys; echo 2 >d/keys/new; git add d/keys; git commit -qm merge; push"),
      fails(1, "holds d/keys/new,"));
  EXPECT_THAT(sh("rm d/.berthignore; push"), fails(1, "holds d/keys/new,"));
}

TEST_F(Git, StillRefusesThatHistoryFromABranchWithoutTheRule) {
  run("echo key | tee key >.berthignore; git add .; git commit -qm key");
  EXPECT_THAT(sh("push"), fails(1, "holds key, which .berthignore names"));
  EXPECT_THAT(sh("git checkout -q main; berth sync push . box:plain; push"), fails(1, "--unignored"));
  EXPECT_EQ(out("push --unignored >&2; G 'git show host/topic:key'"), "key\n");
}

TEST_F(Git, RefusesACommitThatGitsChecksTurnDown) {
  run(R"sh(push; G 'tree=$(printf "040000 tree %s\t.git\n" $(git rev-parse HEAD^{tree}) | git mktree)
                    git update-ref refs/heads/evil $(git commit-tree -m evil $tree)')sh");
  EXPECT_THAT(sh("pull"), fails(1, "hasDotgit"));
  EXPECT_EQ(out("git for-each-ref refs/remotes"), "");
}

TEST_F(Git, PushesAShallowCloneAWorktreeAndARepositoryWithoutCommits) {
  run(R"sh(git clone -q --depth 1 "file://$(printf %s "$PWD" | sed 's/%/%25/')" ../shallow; git worktree add -q --detach ../tree main
         git init -q -b start ../fresh; touch ../fresh/f; for name in shallow tree fresh; do berth git push ../$name box:$name; done)sh");
  EXPECT_EQ(out("X git -C shallow log --format=%s; X git -C tree status -sb; X git -C fresh status -sb"),
            "second\n## HEAD (no branch)\n## No commits yet on start\n?? f\n");
  EXPECT_THAT(out("X git -C shallow commit -q --allow-empty -m more; berth git pull box:shallow ../shallow"),
              HasSubstr("more"));
  EXPECT_THAT(sh("mkdir sub; berth git push sub box:sub"), fails(1, "not the top folder"));
  EXPECT_THAT(sh("berth git pull box:/tmp ."), fails(1, "not the top folder"));
}

}  // namespace
}  // namespace berth::test
