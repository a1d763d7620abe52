#include "agent/input_probe.h"

#include <fcntl.h>
#include <sys/ioctl.h>

#include <csignal>
#include <thread>

#include "base/process.h"
#include "checks.h"

namespace berth::test {
namespace {

using Wait = InputProbe::Wait;

// Runs one program on a terminal. Closing the master hangs up on whatever that program has started.
class Probing : public testing::Test {
 protected:
  void start(std::vector<std::string> argv) {
    child_.reset();
    shown_.clear();
    master_ = open_file("/dev/ptmx", O_RDWR | O_NOCTTY);
    ASSERT_EQ(::unlockpt(master_.get()), 0);
    const Fd slave(::ioctl(master_.get(), TIOCGPTPEER, O_RDWR | O_NOCTTY | O_CLOEXEC));
    argv.insert(argv.begin(),
                {"setsid", "--ctty", "--wait", "env", "TERM=dumb", "HISTFILE=", "PYTHON_HISTORY=/dev/null"});
    child_.emplace(ChildOptions{.argv = argv, .descriptors = {slave.get(), slave.get(), slave.get()}});
  }

  void start_python(const std::string& setup, const std::string& wait) {
    start(
        {"python3", "-c", "import os, select, socket, subprocess, threading\n" + setup + "\nprint('ready')\n" + wait});
    ASSERT_TRUE(shows("ready"));
  }

  void type(std::string_view text) { ASSERT_EQ(write_all(master_.get(), text), 0); }

  static bool comes_true(const auto& condition) {
    for (const Time deadline = after(patience); Clock::now() < deadline;) {
      if (condition()) return true;
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
    return false;
  }

  bool shows(std::string_view text) {
    const Time deadline = after(patience);
    for (char byte = 0; !shown_.ends_with(text); shown_ += byte) {
      if (!wait_until_readable(master_.get(), deadline) || ::read(master_.get(), &byte, 1) != 1) return false;
    }
    return true;
  }

  bool reaches(Wait wait, bool others_work = false) {
    return comes_true([&] {
      const InputProbe probe = probe_input(master_.get());
      return probe.wait == wait && probe.others_work == others_work;
    });
  }

  bool leader_reaches(char state) {
    return comes_true([&] { return read_process_status(leader()).value_or(ProcessStatus{}).state == state; });
  }

  pid_t leader() { return ::tcgetpgrp(master_.get()); }
  Wait wait_now() { return probe_input(master_.get()).wait; }
  size_t unread() { return unread_input(master_.get()); }

 private:
  static constexpr std::chrono::seconds patience{30};
  std::optional<Child> child_;
  Fd master_;
  std::string shown_;
};

TEST_F(Probing, SeesARead) {
  for (const char* script : {"exec cat", "read x", "cat </dev/tty", "sleep 600 | cat /dev/tty | cat"}) {
    start({"sh", "-c", script});
    EXPECT_TRUE(reaches(Wait::reads)) << script;
  }
}

TEST_F(Probing, FollowsTheJobsOfAShell) {
  start({"bash", "--norc", "-i"});
  ASSERT_TRUE(reaches(Wait::polls));
  type("sh -c 'echo $((6 * 7))th; exec sleep 600'\n");
  ASSERT_TRUE(shows("42th") && leader_reaches('S'));
  EXPECT_EQ(wait_now(), Wait::no);
  type("\x1a");  // The job stays behind, and is no work of the prompt's.
  ASSERT_TRUE(reaches(Wait::polls));
  type("true | cat /dev/tty\n");
  EXPECT_TRUE(reaches(Wait::reads));
}

TEST_F(Probing, SeesThePythonPrompt) {
  start({"python3", "-I", "-q"});
  ASSERT_TRUE(shows(">>> "));
  EXPECT_TRUE(comes_true([&] { return wait_now() != Wait::no; }));
}

TEST_F(Probing, SeesOnlyAPollThatWouldReadTheTerminal) {
  for (const std::string wait :
       {"select.select([fd], [], [0])",
        "p = select.poll(); p.register(0, select.POLLPRI); p.register(fd, select.POLLIN); p.poll()",
        "p = select.epoll(); p.register(0, select.EPOLLPRI); p.register(fd, select.EPOLLIN); p.poll()"}) {
    start_python("fd = os.dup(0)", wait);
    EXPECT_TRUE(reaches(Wait::polls)) << wait;
    start_python("pair = socket.socketpair(); fd = pair[0]", wait);
    ASSERT_TRUE(leader_reaches('S'));
    EXPECT_EQ(wait_now(), Wait::no) << wait;
  }
}

TEST_F(Probing, IgnoresAReadOfAnotherTerminal) {
  start_python("master, slave = os.openpty()", "os.read(slave, 1)");
  ASSERT_TRUE(leader_reaches('S'));
  EXPECT_EQ(wait_now(), Wait::no);
}

TEST_F(Probing, IgnoresABusyLoop) {
  start({"sh", "-c", "echo ready; while :; do :; done"});
  ASSERT_TRUE(shows("ready"));
  EXPECT_EQ(wait_now(), Wait::no);
}

TEST_F(Probing, IgnoresAProgramWhileItIsStopped) {
  start_python("p = select.poll(); p.register(0, select.POLLIN)", "p.poll()");
  ASSERT_TRUE(reaches(Wait::polls));
  const pid_t program = leader();
  ASSERT_GT(program, 0);
  ::kill(program, SIGSTOP);
  EXPECT_TRUE(leader_reaches('T'));
  EXPECT_EQ(wait_now(), Wait::no);
  ::kill(program, SIGCONT);
  EXPECT_TRUE(reaches(Wait::polls));
}

TEST_F(Probing, SeesAWaitersChildWork) {
  start_python("tool = subprocess.Popen(['sleep', '600'])",
               "select.select([0], [], []); input(); tool.kill(); input()");
  EXPECT_TRUE(reaches(Wait::polls, true));
  type("\n");
  EXPECT_TRUE(reaches(Wait::reads, false));
}

TEST_F(Probing, SeesAWaitersThreadWork) {
  start_python("threading.Thread(target=input).start()", "while True: pass");
  EXPECT_TRUE(reaches(Wait::reads, true));
}

TEST_F(Probing, CountsUnreadInputAndThenSeesNoWait) {
  // An edge is reported once, so this program goes back to sleep with input pending.
  start_python("p = select.epoll(); p.register(0, select.EPOLLIN | select.EPOLLET)", "while p.poll(): print('woken')");
  ASSERT_TRUE(reaches(Wait::polls));
  EXPECT_EQ(unread(), 0);
  type("abc\n");
  EXPECT_EQ(unread(), 4);
  ASSERT_TRUE(shows("woken") && leader_reaches('S'));
  EXPECT_EQ(wait_now(), Wait::no);
}

TEST_F(Probing, FindsNothingWithoutATerminal) {
  EXPECT_EQ(wait_now(), Wait::no);
  EXPECT_EQ(unread(), 0);
}

}  // namespace
}  // namespace berth::test
