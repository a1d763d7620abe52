// berth x, as a stand-in for running the command here.

#include <csignal>

#include "world.h"

namespace berth::test {
namespace {

using Commands = WorldWithBox;

TEST_F(Commands, GiveBothStreamsAndTheStatus) {
  EXPECT_EQ(sh("X sh -c 'echo out; echo err >&2; exit 7'"), (Result{7, "out\n", "err\n"}));
  EXPECT_EQ(sh("X sh -c 'kill -SEGV $$'").status, 128 + SIGSEGV);
  EXPECT_EQ(sh("X sh -c 'echo a >/dev/stdout; echo b >/dev/stderr'"), (Result{0, "a\n", "b\n"}));
}

TEST_F(Commands, KeepTheOrderOfStreamsThatAreJoined) {
  EXPECT_EQ(out("X sh -c 'for n in $(seq 1 2 999); do echo $n; echo $((n + 1)) >&2; done' 2>&1"), out("seq 1000"));
}

TEST_F(Commands, SayWhenABackgroundJobsOutputIsCut) {
  EXPECT_THAT(sh("X bash -c 'mkfifo begun; { echo >begun; exec yes; } < <(:) & cat begun' >/dev/null"),
              fails(0, "still printing"));
}

TEST_F(Commands, EndAShellsLoopAtCtrlC) {
  Job job = start("set +e; for n in 1 2; do X sh -c 'echo $0; exec sleep 1000' $n; done");
  job.out.read_line();
  job.signal_group(SIGINT);
  EXPECT_EQ(job.finish(), (Result{128 + SIGINT, "", ""}));
}

TEST_F(Commands, KeepBinaryOutputWhateverStdoutIs) {
  run(R"(head -c 9M /dev/urandom >data; X tee copy <data >/dev/null
         X cat copy | cmp - data
         X cat copy >file; cmp file data
         X sh -c 'cat copy >&2' 2>&1 | cmp - data
         X cat copy | dd bs=1000 status=none | cmp - data
         BERTH_API=$(daemon_url) BERTH_TOKEN=$(cat home/token) X cat copy | cmp - data)");
}

TEST_F(Commands, KeepTwoBusyStreamsApart) {
  run(R"(X sh -c 'seq 1000000 & seq 2000000 3000000 >&2; wait' 2> >(cmp - <(seq 2000000 3000000) && touch same) |
           cmp - <(seq 1000000)
         await test -e same)");
}

TEST_F(Commands, GetTheirArgumentsAsTheyAre) {
  EXPECT_EQ(out(R"sh(X printf '[%s]' '' 'a b' '$HOME' '"' $'\n' $'\xff' -- --help)sh"),
            "[][a b][$HOME][\"][\n][\xff][--][--help]");
  EXPECT_EQ(out("X sh -c 'echo $#' sh $(seq 50000)"), "50000\n");
}

TEST_F(Commands, ReturnWhileTheirStdinIsStillOpen) {
  Job job = start("X echo hi; echo returned");
  EXPECT_EQ(job.out.read_until("returned\n"), "hi\nreturned\n");
}

TEST_F(Commands, LeaveStdinAloneWhenTold) {
  EXPECT_EQ(out("echo kept | { berth x --no-stdin -- cat; echo then; cat; }"), "then\nkept\n");
}

TEST_F(Commands, SlowTheSenderUntilTheyRead) {
  run("head -c 100000000 /dev/urandom >data");
  Job job = start(R"(exec 3<data
    berth x -- sh -c 'until [ -e go ]; do sleep 0.01; done; cksum' <&3 & cli=$!
    position() { awk '/^pos/ { print $2 }' /proc/$$/fdinfo/3; }
    has_begun() { (($(position) > 1000000)); }
    await has_begun
    for round in $(seq 20); do X true; done
    position; peak_kib $cli; X touch go; wait $cli)");
  EXPECT_LT(std::stol(job.out.read_line()), 5'000'000);
  const auto cli_kib = std::stol(job.out.read_line());
  EXPECT_EQ(job.finish(), (Result{0, out("cksum <data"), ""}));
  if (sanitized) return;
  for (const auto kib : {cli_kib, number("peak_kib $(daemon_pid)"), number("peak_kib $(agent_pid)")}) {
    EXPECT_LT(kib, 20'000);
  }
}

TEST_F(Commands, AreSlowedByTheirReader) {
  Job reader =
      start("exec 3<&0; X sh -c 'touch on; head -c 100000000 /dev/zero; touch off' <&- | { read -r <&3; wc -c; }");
  run("await X test -e on; for round in $(seq 20); do X test ! -e off; done");
  reader.in.send("\n");
  EXPECT_EQ(reader.finish().out, "100000000\n");
}

TEST_F(Commands, AllAnswerWhenAThousandRunSixteenAtOnce) {
  Job runs =
      start(R"(seq 1000 | xargs -P16 -I{} sh -c 'out=$(berth x box -- sh -c "echo ok {}; exit 3"); echo $? $out' |
                        sort -nk3 >results; touch finished)");
  run("until [ -e finished ]; do berth agent health box; api GET /healthz --fail; done");
  EXPECT_EQ(runs.finish(), Result{});
  run("seq 1000 | sed 's/^/3 ok /' | cmp - results");
  EXPECT_EQ(out("berth session list --json"), "[]\n");
  EXPECT_LT(number("ls /proc/$(daemon_pid)/fd | wc -l"), 40);
}

TEST_F(Commands, LeaveABackgroundJobThatMayGoOnWriting) {
  EXPECT_EQ(out("X sh -c 'sleep 1000 & echo hi'"), "hi\n");
  run("runs_in_box 'sleep 1000'");
  run(R"(X sh -c '(until [ -e go ]; do sleep 0.01; done; seq 1000000 && seq 1000000 >&2 && touch wrote) &'
         X touch go; await X test -e wrote)");
}

constexpr const char* tree = R"(tree='sleep 1001 & setsid sleep 1002 & (setsid sh -c "sleep 1003 &" &) ; wait'
  tree_is_up() { runs_in_box 'sleep 1001' && runs_in_box 'sleep 1002' && runs_in_box 'sleep 1003'; })";

TEST_F(Commands, EndWithTheirWholeTreeAtTheTimeout) {
  define(tree);
  run("X sh -c 'sleep 2000 &'");
  const Result result = sh(R"(berth x --timeout 1s -- sh -c "$tree")");
  EXPECT_THAT(result, fails(124, "timed out"));
  EXPECT_THAT(result.err, Not(HasSubstr("SIGKILL")));
  EXPECT_EQ(out("X pgrep -a sleep | cut -d' ' -f2-"), "sleep 2000\n");
}

TEST_F(Commands, GetSigtermFirstAndSigkillAfterTheGrace) {
  define(tree);
  run(R"(berth x --detach -- sh -c "(trap '' TERM; $tree) & trap 'echo warned; exit 9' TERM; wait" >id
         await tree_is_up
         berth session kill $(cat id))");
  EXPECT_EQ(sh("X pgrep sleep").out, "");
  EXPECT_EQ(out("berth session log $(cat id)"), "warned\n");
  EXPECT_EQ(out("berth session list --json | jq -c '.[].outcome | [.code, .stopped, .forced]'"),
            "[9,\"requested\",true]\n");
}

TEST_F(Commands, ReachTheirOutcomeThoughTheirReaderIsStuckAndStillLoseNothing) {
  // It writes through a filter until the pipe has stayed full, and says how much that was.
  Job job = start(R"(X bash -c 'exec "$@" > >(cat)' - python3 -c 'import os, select
total = 0
os.set_blocking(1, False)
while select.select([], [1], [], 0.3)[1]: total += os.write(1, b"x" * 65536)
open("total", "w").write(str(total))')");
  run("has_outcome() { berth session list --json | jq -e '.[0].outcome'; }; await has_outcome");
  EXPECT_EQ(job.finish().out.size(), number("X cat total"));
}

TEST_F(Commands, GetCtrlCAndRunTheirTrap) {
  Job job =
      start(R"(exec berth x -- sh -c 'trap "echo trapped; exit 42" INT; echo ready; while :; do sleep 0.1; done')");
  job.out.read_until("ready\n");
  job.signal(SIGINT);
  EXPECT_EQ(job.finish(), (Result{42, "trapped\n", ""}));
}

TEST_F(Commands, GetASignalWhileTheirInputIsBackedUp) {
  Job job = start("exec berth x -- sh -c 'head -c 3M >/dev/null; echo ready; exec sleep 1000' </dev/zero");
  job.out.read_until("ready\n");
  job.signal(SIGINT);
  EXPECT_EQ(job.finish().status, 128 + SIGINT);
  EXPECT_EQ(sh("X pgrep sleep").out, "");
}

TEST_F(Commands, EndWhenTheCliIsTerminated) {
  define(tree);
  Job job = start(R"(exec berth x -- sh -c "$tree")");
  run("await tree_is_up");
  job.signal(SIGTERM);
  EXPECT_EQ(job.finish().status, 128 + SIGTERM);
  EXPECT_EQ(sh("X pgrep sleep").out, "");
}

TEST_F(Commands, EndWhenNobodyReadsThem) {
  EXPECT_EQ(sh("set -o pipefail; X yes | head -1"), (Result{128 + SIGPIPE, "y\n", ""}));
  EXPECT_EQ(sh("X pgrep yes").out, "");
  EXPECT_THAT(sh("X yes >/dev/full"), fails(125, "No space left"));
}

TEST_F(Commands, NameWhatIsMissing) {
  EXPECT_THAT(sh("X nonesuch"), AllOf(fails(127, "no such program: nonesuch"), fails(127, "home folder")));
  EXPECT_THAT(sh("X 'ls -l'"), fails(127, "sh -c"));
  EXPECT_THAT(sh("berth x -w /nowhere -- true"), fails(125, "folder /nowhere"));
  EXPECT_THAT(sh("berth x -u nemo -- true"), fails(125, "no such user: nemo"));
  EXPECT_THAT(sh("berth x -u root:crew -- true"), fails(125, "no such group: crew"));
  EXPECT_THAT(sh("berth x other -- true"), fails(125, "\"other\" not found"));
  EXPECT_THAT(sh("X /etc/passwd"), fails(126, "Permission denied"));

  define(R"(run_script() { printf "$1" | X sh -c 'cat >script; chmod +x script'; X ./script; })");
  EXPECT_THAT(sh(R"(run_script '#!/bin/sh\r\n')"), fails(126, "CRLF"));
  EXPECT_THAT(sh(R"(run_script '#!/bin/nonesuch\n')"), fails(126, "interpreter /bin/nonesuch"));
}

TEST_F(Commands, RunAsAnotherUserWithAllThatIsTheirs) {
  if (!has_several_users()) GTEST_SKIP() << without_users;
  EXPECT_EQ(out("X id"), "uid=1000(user) gid=1000(user) groups=1000(user),100(users)\n");
  run(R"(as_root sh -c 'echo ci:x:1234:1235::/srv:/bin/sh >>/etc/passwd; echo crew:x:77:user,ci >>/etc/group')");
  EXPECT_EQ(out("berth x -u ci -- id -G"), "1235 77\n");
  EXPECT_EQ(out("berth x -u ci:crew -- id -G"), "77\n");
  EXPECT_EQ(out("berth x -u ci -- env | grep -v ^PATH="),
            "HOME=/srv\nLANG=C.UTF-8\nLOGNAME=ci\nSHELL=/bin/sh\nUSER=ci\n");
  EXPECT_EQ(out("berth x -u ci -- grep CapEff /proc/self/status"), "CapEff:\t0000000000000000\n");
  EXPECT_EQ(out("berth x -u 4321 -- id -u"), "4321\n");
}

TEST_F(Commands, InheritNothingFromTheAgent) {
  EXPECT_EQ(out("as_root sh -c 'ls /proc/$$/fd; true'"), "0\n1\n2\n");
  EXPECT_EQ(out("as_root grep -E 'Sig(Blk|Ign)' /proc/self/status | cut -f2 | uniq"), "0000000000000000\n");
  EXPECT_THAT(sh("as_root cat /proc/1/environ"), fails(1, "Permission denied"));
}

TEST_F(Commands, TakeVariablesAndAFolder) {
  run(R"(berth new -n other -e A=sandbox -e B=sandbox; printf '\xef\xbb\xbfB=file\r\n\r\nC="file"\r\n' >vars)");
  EXPECT_EQ(out("D=own berth x other --env-file vars -e C=flag -e D -w /tmp -- sh -c 'echo $A $B $C $D $PWD'"),
            "sandbox file flag own /tmp\n");
}

TEST_F(Commands, KeepTheirOutputAndStatusWhenDetached) {
  run(R"(berth x --detach -- sh -c 'seq 500000; echo late >&2; exit 5' >id
         has_outcome() { berth session list --json | jq -e '.[0].outcome'; }
         await has_outcome; berth down)");
  EXPECT_EQ(sh("berth session log $(cat id)"), (Result{0, out("seq 500000"), "late\n"}));
  EXPECT_EQ(sh("berth session wait $(cut -c-6 id)").status, 5);
  EXPECT_THAT(sh("berth x --detach -- nonesuch"), fails(127, "no such program"));
}

TEST_F(Commands, CanBeFollowedWhileTheyRun) {
  run("berth x --detach -- sh -c 'echo first; until [ -e go ]; do sleep 0.01; done; echo last' >id");
  Job follower = start("berth session log -f $(cat id)");
  EXPECT_EQ(follower.out.read_line(), "first\n");
  EXPECT_EQ(out("berth session log $(cat id); X touch go"), "first\n");
  EXPECT_EQ(follower.finish(), (Result{0, "last\n", ""}));
}

TEST_F(Commands, LeaveNoZombies) {
  run(R"(X sh -c 'for i in $(seq 50); do (true &) ; done'
         has_none() { ! X ps -eo stat= | grep -q Z; }
         await has_none)");
}

}  // namespace
}  // namespace berth::test
