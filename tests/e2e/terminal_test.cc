// berth sh and berth x -t, in a real terminal.

#include <fcntl.h>
#include <sys/ioctl.h>
#include <termios.h>

#include <cstdlib>

#include "terminal/terminal.h"
#include "terminal/text.h"
#include "world.h"

namespace berth::test {
namespace {

class Terminal : public World {
 protected:
  Terminal() {
    ::unlockpt(screen_.fd());
    held_open_ = open_file(::ptsname(screen_.fd()), O_RDWR | O_NOCTTY);
    resize(100, 30);
  }

  [[nodiscard]] Job start_in_terminal(const std::string& script) const {
    return start(fmt::format("export TERM=vt220; exec 0<>{} >&0 2>&0; {}", ::ptsname(screen_.fd()), script));
  }

  void resize(std::uint16_t cols, std::uint16_t rows) const {
    const winsize size{.ws_row = rows, .ws_col = cols};
    ::ioctl(screen_.fd(), TIOCSWINSZ, &size);
  }

  [[nodiscard]] bool edits_lines() const {
    termios modes{};
    ::tcgetattr(screen_.fd(), &modes);
    return (modes.c_lflag & ICANON) != 0;
  }

  // Plays the user's terminal, until it shows that text.
  void draw_until(const std::string& text) {
    while (screen_text(outer_.screen()).find(text) == std::string::npos) {
      outer_.feed(screen_.read(1));
      screen_.send(outer_.take_replies());
    }
  }

  terminal::Terminal outer_{{100, 30}};
  Channel screen_{open_file("/dev/ptmx", O_RDWR | O_NOCTTY)};
  Fd held_open_;  // Or a read would meet the end between two jobs.
};

TEST_F(Terminal, HoldsALoginShellInASandboxMadeForIt) {
  Job job = start_in_terminal("exec berth sh");
  screen_.read_until("@sbox-1:/work");
  EXPECT_FALSE(edits_lines());
  screen_.send("echo \"<$(stty size) $TERM $(shopt -q login_shell; echo $?)>\"; exit 6\r");
  screen_.read_until("<30 100 vt220 0>");
  EXPECT_EQ(job.finish().status, 6);
  EXPECT_TRUE(edits_lines());
  EXPECT_EQ(out("names"), "sbox-1\n");
}

TEST_F(Terminal, PassesResizesAndCtrlC) {
  Job job = start_in_terminal(
      "exec berth run -t -- sh -c 'trap \"stty size\" WINCH; trap \"exit 8\" INT; echo ready; "
      "while :; do sleep 0.05; done'");
  screen_.read_until("ready");
  resize(77, 22);
  screen_.read_until("22 77");
  screen_.send("\x03");
  EXPECT_EQ(job.finish().status, 8);
}

TEST_F(Terminal, LosesRowsIfItIsTooLarge) {
  resize(3000, 3000);
  Job job = start_in_terminal("exec berth run -t -- stty size");
  EXPECT_EQ(screen_.read_line(), "60 2000\r\n");
  EXPECT_EQ(job.finish().status, 0);
}

TEST_F(Terminal, KeepsItsShellWhenTheDaemonIsKilled) {
  Job job = start_in_terminal("exec berth sh");
  screen_.read_until(":/work");
  screen_.send("kept=yes; echo set$((1 + 1))\r");
  screen_.read_until("set2");
  run("kill_daemon");
  screen_.send("echo \"<$kept>\"; exit\r");
  screen_.read_until("<yes>");
  EXPECT_EQ(job.finish().status, 0);
}

TEST_F(Terminal, IsCleanAfterADetachAndAsItWasAfterAnAttach) {
  run(R"(berth new -n box
         new_session sh -c 'printf "main\033[?1049;1002;1006;2004h\033[>1u\033[?25lfull"; stty raw -echo; head -c1; stty size; cat'
         tui_wait --text full)");
  for (int round = 0; round < 2; ++round) {
    Job job = start_in_terminal("berth session attach --write box/t; echo \"back $?\"");
    draw_until("full");
    if (round == 0) screen_.send("!");
    draw_until("!30 100");
    outer_.feed(screen_.read_until(round == 0 ? "\n" : "\x1b[?1006h"));
    EXPECT_EQ(outer_.screen().modes(), (terminal::Modes{.bracketed_paste = true,
                                                        .cursor_visible = false,
                                                        .mouse_tracking = 1002,
                                                        .mouse_encoding = 1006,
                                                        .kitty_keyboard = 1}));
    screen_.send("\x1b[93;5ud");
    draw_until("back 0");
    EXPECT_EQ(outer_.screen().modes(), terminal::Modes{});
    EXPECT_FALSE(outer_.screen().shows_alternate());
    EXPECT_EQ(job.finish().status, 0);
    EXPECT_TRUE(edits_lines());
  }
}

TEST_F(Terminal, HoldsALongPasteUntilItIsReadAndDetachesMeanwhile) {
  run(R"(berth new -n box; seq 500000 >paste; new_session sh -c 'stty raw -echo; echo ready
           until [ -e go ]; do sleep 0.01; done; head -c $0 | cksum; exec sleep 1000' $(wc -c <paste))");
  const std::string paste = out("cat paste");
  Job job = start_in_terminal("exec berth session attach --write box/t");
  draw_until("ready");
  screen_.send(paste);
  run("X touch go");
  draw_until(out("cksum <paste | tr -d '\\n'"));
  screen_.send(paste + "\x1d" + "d");
  screen_.read_until("of input was dropped");
  EXPECT_EQ(job.finish().status, 0);
}

TEST_F(Terminal, IsPutBackWhenItsProgramIsKilled) {
  Job job = start_in_terminal(R"(berth run -t -- sh -c 'printf "\033[?1049;1000h"; kill -KILL $$' || echo back)");
  draw_until("back");
  EXPECT_EQ(outer_.screen().modes(), terminal::Modes{});
  EXPECT_FALSE(outer_.screen().shows_alternate());
  job.finish();
}

TEST_F(Terminal, ShowsNoStrayBytesOfASequenceThatItJoinsHalfWay) {
  run(R"(berth new -n box; new_session sh -c 'stty -echo; printf "a\033[3"; read -r x; printf "1mb."; cat'; tui_wait --input)");
  Job job = start_in_terminal("exec berth session attach box/t");
  draw_until("a");
  run("tui_send --enter");
  draw_until(".");
  EXPECT_EQ(screen_text(outer_.screen()), "ab.");
  EXPECT_EQ(out("berth tui snapshot box/t --json | jq .cols"), "120\n");
}

TEST_F(Terminal, AddsNoSecondAnswerToAQuery) {
  run(R"(berth new -n box
         new_session bash -c 'echo ready; stty -echo; read -r x; printf "\e[5nasked "; read -r x; echo "<${x//$'\''\e'\''/^}>"; cat')");
  Job job = start_in_terminal("exec berth session attach --write box/t");
  draw_until("ready");
  Job others = start("for n in 1 2 3 4; do berth session attach box/t >/dev/null & done; wait");
  run(R"(all_are_there() { berth session list --json | jq -e '.[0].membership.attachment_count == 5'; }
         await all_are_there; tui_wait --input)");
  screen_.send("\r");
  draw_until("asked");
  screen_.send("\r");
  draw_until(">");
  EXPECT_THAT(screen_text(outer_.screen()), HasSubstr("<^[0n>"));
}

TEST_F(Terminal, HoldsUpNothingWhenItsClientIsStoppedInAFlood) {
  run("berth new -n box; new_session sh -c 'echo ready; read -r x; seq 1000000; echo flooded; cat'");
  Job job = start_in_terminal("exec berth session attach --write box/t");
  draw_until("ready");
  screen_.send("\r");
  draw_until("1");
  job.signal(SIGSTOP);
  run("tui_wait --text flooded; tui_send --wait-lease 3m --text taken");
  job.signal(SIGCONT);
  screen_.read_until("you only watch");
  screen_.read_until("taken");
}

TEST_F(Terminal, LetsItsShellGoOnWhenItsClientIsStopped) {
  Job job = start_in_terminal("exec berth sh");
  screen_.read_until(":/work");
  screen_.send("until [ -e go ]; do sleep 0.01; done; seq 100000; echo flood$((1 + 1))\r");
  run("berth session list --json | jq -r '.[0].session_id' >id; berth tui wait $(cat id) --text 'seq 100000'");
  job.signal(SIGSTOP);
  run("berth x -- touch go; berth tui wait $(cat id) --text flood2 --timeout 10m");
  job.signal(SIGCONT);
  screen_.read_until("flood2");
}

TEST_F(Terminal, StaysAttachedWhileIdleAndDialsAgainByItself) {
  run("berth new -n box; new_session sh -c 'echo ready; cat'");
  Job job = start_in_terminal("exec berth session attach --write box/t");
  draw_until("ready");
  run(R"(kill_daemon; is_back() { berth session list --json | jq -e '.[0].membership.controllers[0]'; }; await is_back)");
  // Longer than a silent holder keeps the lease.
  EXPECT_THAT(sh("tui_send --enter --wait-lease 17s"), fails(3, "another client controls"));
  screen_.send("typed");
  draw_until("typed");
}

TEST_F(Terminal, LeavesAShellRunningAtADetachAndLosesItToATakeover) {
  Job job =
      start_in_terminal("berth sh; berth session attach --write $(berth session list --json | jq -r .[0].command_id)");
  screen_.read_until(":/work");
  screen_.send(
      "kept=yes\r\x1d"
      "d");
  screen_.read_until("detached");
  screen_.read_until("kept=yes");
  Job other = start("berth session attach --takeover $(berth session list --json | jq -r .[0].session_id)");
  screen_.read_until("you only watch");
  other.in.send("echo \"<$kept>\"; exit 7\r");
  screen_.read_until("<yes>");
  EXPECT_EQ(other.finish().status, 7);
  EXPECT_EQ(job.finish().status, 7);
}

TEST_F(Terminal, IsNotReadWithoutTheFlag) {
  Job job = start_in_terminal("berth run -- sh -c 'cat; test -t 1 || echo piped'");
  EXPECT_EQ(screen_.read_line(), "piped\r\n");
  EXPECT_EQ(job.finish().status, 0);
}

TEST_F(Terminal, IsMadeOnRequestAndKeepsItsLastOutput) {
  run("berth new -n box");
  EXPECT_EQ(out("berth x -t -- stty size"), "40 120\r\n");
  run("for round in $(seq 30); do berth x -t -- seq 5000 | tr -d '\\r' | cmp - <(seq 5000); done");
  EXPECT_EQ(sh("echo 'echo $((6 * 7)); exit 3' | berth sh"), (Result{3, "42\n", ""}));
}

}  // namespace
}  // namespace berth::test
