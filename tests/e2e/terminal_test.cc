// berth sh and berth x -t, in a real terminal.

#include <fcntl.h>
#include <sys/ioctl.h>
#include <termios.h>

#include <cstdlib>

#include "world.h"

namespace berth::test {
namespace {

class Terminal : public World {
 protected:
  Terminal() {
    ::unlockpt(screen_.fd());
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

  Channel screen_{open_file("/dev/ptmx", O_RDWR | O_NOCTTY)};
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
