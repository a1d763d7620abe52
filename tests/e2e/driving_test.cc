// Reading and driving terminals from a program: berth session new, and berth tui.

#include "world.h"

namespace berth::test {
namespace {

using Driving = WorldWithBox;

TEST_F(Driving, EditsAndSavesAFileInVim) {
  run(R"(new_session vim -u NONE -N notes.txt
         tui_wait --text notes.txt --input
         tui_send --text 'ifirst' --key Enter --paste $'second\n\tthird' --key Escape --until-text third
         tui_send --key Up --text dd --until-gone second
         berth tui snapshot box/t --json | jq -e '.alternate_screen and .cursor.row == 1'
         tui_send --text :wq --enter --until-exit)");
  EXPECT_EQ(out("X cat notes.txt"), "first\n\tthird\n");
}

TEST_F(Driving, StepsThroughGdb) {
  run(R"(X cc -g -x c -o primes - <"$FIXTURES/job/primes.c"; new_session gdb -q --args ./primes 50
         tui_wait --text '(gdb) '
         for line in 'break main' run next; do tui_send --text "$line" --enter --until-text '(gdb) '; done)");
  EXPECT_THAT(out("tui_send --text 'print limit' --enter --until-input"), EndsWith("$1 = 50\n(gdb)\n"));
}

TEST_F(Driving, ShowsTheLastOutputOfAProgramThatExitsAtOnce) {
  run("new_session sh -c 'seq 100; exit 3'");
  EXPECT_EQ(
      out(R"(tui_wait --exit --json | jq -c '.screen | [.text[-6:], .scrollback_tail[-2:], .exit_code, .prompt_text]')"),
      "[\"99\\n100\",\"61\",3,null]\n");
  EXPECT_EQ(out("berth tui search box/t 100"), "100:100\n");
  EXPECT_THAT(sh("tui_wait --text never"), fails(1, "ended first, with status 3"));
  EXPECT_THAT(sh("tui_send --enter"), fails(3, "has ended"));
  EXPECT_EQ(out("berth session rm box/t; berth session list --json"), "[]\n");
}

TEST_F(Driving, EndsAWaitAtItsTimeoutAndShowsTheScreen) {
  run("new_session sh -c 'echo shown; exec sleep 1000'; tui_wait --text shown");
  EXPECT_EQ(sh("berth tui wait box/t --input --timeout 700ms"), (Result{5, "shown\n", "berth: timed out waiting\n"}));
  run("tui_wait --idle 100ms");
}

TEST_F(Driving, JudgesOnlyWhatFollowsAWrite) {
  run(R"(new_session sh -c 'stty -echo; echo done; while read -r line; do echo "$line"; done'; tui_wait --input)");
  EXPECT_EQ(sh("berth tui send box/t --yes-controller --text other --enter --until-text done --timeout 300ms").status,
            5);
  EXPECT_EQ(out("tui_send --text done --enter --until-text done"), "done\nother\ndone\n");
}

TEST_F(Driving, FindsTextInTwoWritesAndColoursAcrossAWrappedLine) {
  run(R"(berth session new --name t --cols 10 -- sh -c 'printf "      \033[31mMAR"; read -r x; printf "\033[32mKER\nnext"; cat')");
  run("berth tui wait box/t --input; X stty -F /dev/pts/0 -echo; tui_send --enter --until-text MARKER --until-regex "
      "'KER\\n^next$'");
}

TEST_F(Driving, SeesTextThatAFloodCarriesAway) {
  run("new_session sh -c 'read -r go; seq 300000'");
  run("tui_send --enter --until-regex '^123456$'");
}

TEST_F(Driving, WaitsForTheFirstOfSeveral) {
  run("berth session new --name a -- sleep 1000; berth session new --name b -- cat >id");
  EXPECT_THAT(out("berth tui wait --any box/a box/b --input"), StartsWith(out("cat id")));
}

TEST_F(Driving, GoesOnWaitingAcrossADaemonsDeath) {
  run("new_session cat");
  Job waiter = start("tui_wait --text later");
  run("berth tui observe box/t --frames 1; kill_daemon; tui_send --text later");
  EXPECT_EQ(waiter.finish(), (Result{0, "later\n", ""}));
}

TEST_F(Driving, NamesThePauseThatOutlastsAWait) {
  if (!has_cgroups()) GTEST_SKIP() << without_cgroups;
  run("new_session cat");
  Job waiter = start("berth tui send box/t --yes-controller --text begun --until-text never --timeout 3s");
  run("tui_wait --text begun; berth pause");
  EXPECT_THAT(waiter.finish(), fails(1, "box is paused; run: berth resume box"));
}

TEST_F(Driving, AnswersQueriesWithNobodyAttached) {
  run(R"(new_session bash -c 'stty -echo; printf "ab\e[6n\e[c"; read -rd c answer; echo "${answer//$'\''\e'\''/^}"')");
  EXPECT_EQ(out("tui_wait --exit"), "ab^[1;3R^[?62;22\n");
}

TEST_F(Driving, SendsAPasteAndItsEnterApartAndInTheProgramsModes) {
  run(R"(new_session python3 -c 'import os, tty
tty.setraw(0)
os.write(1, b"\x1b[?2004h\x1b[>1uready\r\n")
while True: os.write(1, repr(os.read(0, 999)).encode() + b"\r\n")'; tui_wait --text ready)");
  EXPECT_EQ(out(R"(tui_send --paste $'a\nb' --key C-c --key S-Enter --enter --until-text "b'\\r'")"),
            "ready\nb'\\x1b[200~a\\rb\\x1b[201~'\nb'\\x1b[99;5u'\nb'\\x1b[13;2u'\nb'\\r'\n");
}

TEST_F(Driving, DeliversALongTextToASlowReader) {
  run(R"(new_session sh -c 'stty raw -echo; echo ready; dd bs=1 count=1500000 status=none | cksum'; tui_wait --text ready
         seq 300000 | head -c 1500000 >text || true
         jq -Rs '{write: [{text: .}], until: {exit: true}, timeout_ms: 170000}' text >request)");
  EXPECT_THAT(out("api POST /api/v1/sessions/$(cat id)/drive -d @request | jq -r .screen.text"),
              HasSubstr(out("cksum <text")));
}

TEST_F(Driving, StopsAFloodAtCtrlCAndUpdatesObserversMeanwhile) {
  run("new_session seq 999999999999");
  EXPECT_EQ(out("berth tui observe box/t --frames 4 --idle 3m --json | jq -r .type"),
            "session_start\nscreen_update\nscreen_update\nscreen_update\n");
  EXPECT_EQ(out("tui_send --key C-c --until-exit --json | jq .screen.exit_code"), "130\n");
}

TEST_F(Driving, TakesNoSpinnerOfANodeProgramForAPrompt) {
  if (!path_exists("/usr/bin/node")) GTEST_SKIP() << "a sandbox has only the programs in /usr, and node is elsewhere";
  run(R"(X mkfifo answer; new_session node -e '
    const http = require("http"), fs = require("fs");
    process.stdin.setRawMode(true).resume();
    let turn = 0;
    const spinner = setInterval(() => process.stdout.write("\rworking " + "|/-"[turn++ % 3]), 20);
    http.createServer((_, reply) => fs.readFile("answer", (_, text) => reply.end(text))).listen(80, "127.0.0.1", () =>
      http.get("http://127.0.0.1", (reply) => reply.on("data", (text) => {
        clearInterval(spinner);
        process.stdout.write("\r\x1b[K" + text + " > ");
      })));'; tui_wait --text working)");
  Job waiter = start("tui_wait --input --json | jq -c '.screen | [.prompt_text, .confidence < 1]'");
  EXPECT_EQ(sh("berth tui wait box/t --input --timeout 1s").status, 5);
  run("X sh -c 'printf answer >answer'");
  EXPECT_EQ(waiter.finish().out, "[\"answer >\",true]\n");
}

TEST_F(Driving, SeesAPromptBesideAnIdleHelperButNotBesideAToolAtWork) {
  define(
      R"(tui='import select, subprocess as s, sys; child = s.Popen(sys.argv[1:], stdin=s.PIPE); print("up"); select.select([0], [], [])')");
  run(R"(berth session new --name t -- python3 -c "$tui" cat; tui_wait --input
         berth session new --name busy -- python3 -c "$tui" sleep 1000; berth tui wait box/busy --text up)");
  EXPECT_EQ(sh("berth tui wait box/busy --input --timeout 1s").status, 5);
}

TEST_F(Driving, RefusesKeysIfSomebodyHasTypedSinceTheSnapshot) {
  run("new_session cat; berth tui snapshot box/t --json | jq .input_seq >seq; tui_send --text person --if-input-seq "
      "$(cat seq)");
  EXPECT_THAT(sh("tui_send --text program --if-input-seq $(cat seq)"), fails(3, "somebody has typed"));
  EXPECT_EQ(out("tui_send --text . --until-text ."), "person.\n");
}

TEST_F(Driving, ShowsAFrameThatNeverEndsWhenItsTimeIsUp) {
  run(R"(new_session sh -c 'printf "old\033[?2026h\rnew"; exec sleep 1000')");
  EXPECT_EQ(out("tui_wait --text new"), "new\n");
}

TEST_F(Driving, NamesWhatIsWrong) {
  run("new_session cat; berth x --detach -- sleep 1000 >piped");
  EXPECT_THAT(sh("berth tui send box/t --text x"), fails(2, "--yes-controller"));
  EXPECT_THAT(sh("tui_send --text x --key Entre"), fails(2, "Entre"));
  EXPECT_THAT(sh("tui_send --text x --until-regex '('"), fails(1, "regular expression is wrong"));
  EXPECT_THAT(sh("new_session cat"), fails(3, "the name t is in use"));
  EXPECT_THAT(sh("berth session new --cols 0"), fails(1, "1 to 2000 columns"));
  EXPECT_THAT(sh("berth session new --rows 65537"), fails(1, "1 to 2000 columns"));
  EXPECT_THAT(sh("berth session new --cols 2000 --rows 61"), fails(1, "at most 120000 cells"));
  EXPECT_THAT(sh("berth session new -- nonesuch"), fails(1, "no such program"));
  EXPECT_THAT(sh("berth tui snapshot $(cat piped)"), fails(1, "no screen"));
  EXPECT_THAT(sh("berth tui snapshot box/other"), fails(1, "no session box/other"));
  EXPECT_EQ(out("berth tui snapshot box/t --json | jq .input_seq"), "0\n");
}

TEST_F(Driving, DrawsTheScreenInEachFormat) {
  run(R"(new_session printf '\033]2;title\007<a>\033[1;31m日本\033[m'; tui_wait --exit)");
  EXPECT_EQ(out("berth tui snapshot box/t --format ansi"), "\x1b[0m<a>\x1b[0;1;31m日本\x1b[0m\n");
  EXPECT_EQ(out("berth tui snapshot box/t --format cells | jq -c '.[0][1]'"),
            "{\"col\":3,\"width\":4,\"text\":\"日本\",\"fg\":1,\"bold\":true}\n");
  EXPECT_EQ(out(R"(berth tui snapshot box/t --format svg |
                     python3 -c 'import sys, xml.etree.ElementTree as x; print(*x.parse(sys.stdin).getroot().itertext())')"),
            "<a> 日本\n");
  EXPECT_EQ(out("berth session list --json | jq -r '.[].title'"), "title\n");
}

}  // namespace
}  // namespace berth::test
