// What is kept of sessions, and the event stream.

#include "world.h"

namespace berth::test {
namespace {

using Archives = WorldWithBox;

TEST_F(Archives, AreSearchedAsTheTextWasShown) {
  run(R"(berth session new --name t --cols 10 --rows 3 -- sh -c '
           show() { printf "      \033[31mMAR"; printf "\033[32mKER$1\033[m\n"; }
           show 1; seq 2000; printf "MARKER0\rerased \n"; show 2; printf "\033[H\033[2J"; show 3; cat' >id
         tui_wait --input)");
  const std::string found = "1:      MARKER1\n2003:      MARKER2\n2004:      MARKER3\n";
  EXPECT_EQ(out("berth tui search box/t MARKER"), found);
  EXPECT_EQ(out("berth tui search box/t -i --regex 'marker[2]$' --context 1"),
            "2002-erased\n2003:      MARKER2\n2004-      MARKER3\n");
  EXPECT_EQ(sh("berth tui search box/t MARKER --limit 1"),
            (Result{0, "1:      MARKER1\n", "berth: there are more; raise --limit\n"}));
  EXPECT_EQ(out("api GET \"/api/v1/sessions/$(cat id)/transcript?from_seq=3&to_seq=4\" | jq -c '[.items[].text]'"),
            "[\"2\",\"3\"]\n");
  EXPECT_THAT(sh("berth tui search box/t --regex '('"), fails(1, "regular expression is wrong"));
  EXPECT_EQ(out("berth rm --force box; berth down; berth tui search box/t MARKER"), found);
  EXPECT_EQ(out("berth session rm box/t; berth session list --json; ls home/transcripts"), "[]\n");
}

TEST_F(Archives, OutliveTheSandboxOfADetachedRun) {
  run("berth run -n job --detach -- sh -c 'echo out; echo err >&2; exit 3' >id; await not is_listed job");
  EXPECT_EQ(sh("berth session wait $(cat id)").status, 3);
  EXPECT_EQ(sh("berth session log $(cat id)"), (Result{0, "out\n", "err\n"}));
}

TEST_F(Archives, GetAllOfADetachedRunThatEndsWithoutADaemon) {
  run(R"(berth rm box; berth run -n job --detach -- sh -c 'until [ -e go ]; do sleep 0.01; done; seq 100000; exit 3' >id
         socket=$(echo home/containers/boxes/*/agent.sock); berth down
         curl -sS --unix-socket $socket -X POST 'http://agent/exec?cmd=touch&args=/work/go'
         is_over() { curl -sS --unix-socket $socket http://agent/sessions | jq -e 'all(.outcome)'; }
         await is_over; await not is_listed job)");
  EXPECT_EQ(sh("berth session log $(cat id) | cmp - <(seq 100000); berth session wait $(cat id)"), Result{3});
}

TEST_F(Archives, CanBePurgedAfterTheirSandboxHasGone) {
  run("berth x --detach -- echo; berth run -n job --detach -- echo; await not is_listed job; berth rm --purge job");
  EXPECT_EQ(out("berth session list --json | jq -r '.[].agent_id'"), "box\n");
  EXPECT_THAT(sh("berth rm --purge job"), fails(1, "not found"));
}

TEST_F(Archives, HoldMoreThanTheAgentsLog) {
  run("berth x --detach -- sh -c 'until [ -e go ]; do sleep 0.01; done; seq 5000000' >id; X touch go; berth session "
      "wait $(cat id)");
  EXPECT_EQ(sh("berth session log $(cat id) | cmp - <(seq 5000000)"), Result{});
  EXPECT_EQ(out("berth tui search $(cat id) 4999999"), "4999999:4999999\n");
}

TEST_F(Archives, CatchUpAfterTheDaemonIsKilled) {
  run(R"(new_session sh -c 'stty -echo; seq 100; read -r x; seq 101 200; read -r x; seq 201 300'
         tui_wait --input; berth tui search box/t 1; tui_send --enter --until-text 200; kill_daemon
         echo torn >>home/transcripts/$(cat id).log
         tui_send --enter --until-exit; berth stop)");
  EXPECT_EQ(out("berth session log box/t | tr -d '\\r'"), out("seq 300"));
  EXPECT_EQ(out("berth tui search box/t '' --limit 1000 | cut -d: -f2"), out("seq 300"));
}

TEST_F(Archives, GoOnByThemselvesAfterAWriteHasFailed) {
  run(R"(head -c 300000 /dev/urandom | base64 | X tee text >text
         new_session sh -c 'stty -echo; head -n9 text; read -r x; tail -n+10 text; read -r x'
         tui_wait --input; berth tui search box/t ''
         prlimit --pid $(daemon_pid) --fsize=100000:
         tui_send --enter --until-input; await grep -q 'cannot write.*too large' home/berthd.log)");
  EXPECT_THAT(sh("berth tui search box/t -- -"), fails(0, "was not kept"));
  run(R"(prlimit --pid $(daemon_pid) --fsize=unlimited:
         tui_send --enter --until-exit; await jq -e .closed home/transcripts/$(cat id).json
         berth down; sed -i '/cannot keep a transcript/d' home/berthd.log)");
  EXPECT_EQ(sh("berth session log box/t | tr -d '\\r' | cmp - text"), Result{});
  EXPECT_EQ(sh("berth tui search box/t '' --limit 10000 | cut -d: -f2 | cmp - text"), Result{});
}

TEST_F(Archives, EndWithAMachineThatDiedWhileTheDaemonWasAway) {
  run(R"(new_session cat; await test -e home/transcripts/$(cat id).json; agent=$(agent_pid); berth down; kill_and_wait $agent
         is_over() { berth session list --json | jq -e '.[0].state == "ended"'; }; await is_over)");
}

TEST_F(Archives, MarkWhatWasLostWhileTheDaemonWasAway) {
  run(R"(berth x --detach -- sh -c 'echo first; until [ -e go ]; do sleep 0.01; done; seq 5000000; touch ended' >id
         work=$(echo home/containers/boxes/*); berth down
         ask() { curl -sS --unix-socket $work/agent.sock -X POST "http://agent/exec?cwd=/work&$1" | jq -e '.exit_code == 0'; }
         ask 'cmd=touch&args=go'; await ask 'cmd=ls&args=ended'; berth session wait $(cat id))");
  const Result log = sh("berth session log $(cat id) | tail -1");
  EXPECT_EQ(log.out, "5000000\n");
  EXPECT_THAT(log.err, HasSubstr("missing here"));
  EXPECT_THAT(sh("berth tui search $(cat id) first"), fails(0, "was not kept"));
}

TEST_F(Archives, GetWhatWasPrintedWithoutADaemonBeforeAStopOrARemoval) {
  for (const std::string end : {"berth stop; berth start", "berth rm box"}) {
    run(R"(berth x --detach -- sh -c 'until rm go; do sleep 0.01; done 2>/dev/null; seq 500000' >id
           socket=$(echo home/containers/boxes/*/agent.sock); berth down
           ask() { curl -sS --unix-socket $socket -X POST "http://agent/exec?cwd=/work&$1" | jq -e '.exit_code == 0'; }
           is_over() { curl -sS --unix-socket $socket http://agent/sessions | jq -e 'all(.outcome)'; }
           ask 'cmd=touch&args=go'; await is_over; )" +
        end);
    EXPECT_EQ(sh("berth session log $(cat id) | cmp - <(seq 500000); berth session wait $(cat id)"), Result{}) << end;
  }
}

TEST_F(Archives, SayWhatAPauseHidesAndKeepItAtARemoval) {
  if (!has_cgroups()) GTEST_SKIP() << without_cgroups;
  run("new_session sh -c 'echo hello; cat'; tui_wait --input; berth pause");
  EXPECT_THAT(sh("berth tui search box/t hello"), fails(0, "cannot be reached"));
  EXPECT_THAT(sh("berth session rm box/t"), fails(1, "is paused"));
  EXPECT_EQ(out("berth rm --force box; berth tui search box/t hello"), "1:hello\n");
}

TEST_F(Archives, AreExportedAsAsciicast) {
  run(R"(berth session new --name t --cols 33 --rows 7 -- sh -c 'stty -echo; printf "a\342\202"; read -r x; printf "\254\n"' >id
         tui_wait --input; tui_send --enter --until-exit; berth session export box/t >cast)");
  EXPECT_EQ(out("head -1 cast | jq -c '[.version, .width, .height, .timestamp > 0]'"), "[2,33,7,true]\n");
  EXPECT_EQ(out("tail -n+2 cast | jq -j 'select(.[0] >= 0 and .[1] == \"o\")[2]'"), "a€\r\n");
}

TEST_F(Archives, GoWithAPurgeOrAWeekAfterTheirSandbox) {
  run("berth new -n other; berth x other --detach -- echo; berth x box --detach -- echo >id; berth rm --force --purge "
      "other");
  EXPECT_EQ(out("berth rm --force box; berth session list --json | jq -r '.[].agent_id'"), "box\n");
  run(R"sh(berth down; sed -i -E 's/"orphaned_at":[0-9]+/"orphaned_at":1/' home/transcripts/*.json
         is_empty() { [ "$(berth session list --json)" = [] ]; }; await is_empty)sh");
}

using EventStream = World;

TEST_F(EventStream, TellsOfSandboxesAndSessions) {
  Job events = start("exec berth events");
  const auto next = [&](const std::string& type) { return events.out.read_until(type), events.out.read_line(); };
  next("listening");
  run(R"(berth new -n box; new_session sh -c 'printf "name? "; read -r x; printf "\033]9;look\007"; read -r x; exit 3')");
  EXPECT_EQ(next("sandbox.created"), "  box\n");
  EXPECT_THAT(next("session.started"), EndsWith(out("cat id")));
  EXPECT_THAT(next("session.waiting_for_input"), EndsWith("name?\n"));
  run("tui_send --enter");
  EXPECT_THAT(next("session.attention"), EndsWith("look\n"));
  run("tui_send --enter");
  EXPECT_THAT(next("session.ended"), EndsWith("3\n"));
  run("berth stop; berth rm box");
  next("sandbox.stopped");
  next("sandbox.removed");
}

}  // namespace
}  // namespace berth::test
