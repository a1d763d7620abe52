#include "terminals.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <termios.h>

#include <array>
#include <cstdlib>
#include <thread>

#include "base/error.h"
#include "base/file.h"
#include "base/process.h"
#include "base/text.h"
#include "base/units.h"
#include "files.h"
#include "screen/inputs.h"

namespace berth::bench {
namespace {

using namespace std::chrono_literals;

constexpr auto patience = 120s;

std::string patience_flag() { return fmt::format("--timeout={}s", patience.count()); }

// Gives both sides a file named `input`: the sandbox in its working folder, and the peers in the scratch folder.
void share_input(const std::string& scratch, std::string bytes) {
  std::erase(bytes, '\r');  // The PTY puts them back.
  write_file(scratch + "/input", bytes);
  output_of(berth_x() + Words{"sh", "-c", "cat > input"}, open_file(scratch + "/input", O_RDONLY).get());
  ::sync();
}

// It lasts until it is removed, or scripts/bench cleans up. So does a TmuxPane.
class BerthSession {
 public:
  BerthSession(TerminalSize size, const std::string& script)
      : id_(trim(output_of({"berth", "session", "new", "bench", "--cols", std::to_string(size.cols), "--rows",
                            std::to_string(size.rows), "--", "sh", "-c", script}))) {}

  [[nodiscard]] const std::string& id() const { return id_; }

  // `berth tui VERB ID ...`
  std::string tui(const std::string& verb, const Words& arguments = {}) const {
    return output_of(Words{"berth", "tui", verb, id_} + arguments);
  }

  void remove() const { output_of({"berth", "session", "rm", id_}); }

 private:
  std::string id_;
};

// The only pane of a detached tmux.
class TmuxPane {
 public:
  TmuxPane(const std::string& scratch, TerminalSize size, const std::string& script)
      : client_{"tmux", "-N", "-u", "-S", scratch + "/tmux.sock"} {
    run({"new-session", "-d", "-c", scratch, "-x", std::to_string(size.cols), "-y", std::to_string(size.rows), "sh",
         "-c", script});
  }

  void run(const Words& command) const { output_of(client_ + command); }

  [[nodiscard]] Words capture_command() const { return client_ + Words{"capture-pane", "-p"}; }

  void poll_for(const std::string& text) const {
    const Time deadline = after(patience);
    while (output_of(capture_command()).find(text) == std::string::npos) {
      if (Clock::now() > deadline) fail(Fault::failed, "tmux never showed \"{}\"", text);
      std::this_thread::sleep_for(1ms);
    }
  }

  void remove() const { run({"kill-session"}); }

 private:
  Words client_;
};

void require_same_screen(const BerthSession& session, const TmuxPane& pane) {
  const std::string ours = session.tui("snapshot");
  const std::string theirs = output_of(pane.capture_command());
  if (trim(ours) != trim(theirs)) fail(Fault::failed, "berth shows\n{}\nbut tmux shows\n{}", ours, theirs);
}

// Prints the input for each number that is typed, and after it a line that no other round has.
std::string printing_on_demand(std::string_view afterwards) {
  return fmt::format(R"(while read -r round; do cat input && printf '\nEND %s.\n' "$round"; {}; done)", afterwards);
}

void terminal_output(const Report& report, const std::string& scratch) {
  constexpr size_t size = 32 * mib;
  for (Input& input : screen_inputs(size)) {
    const std::string work = fmt::format("{} MiB of {} text into a terminal", size / mib, input.name);
    if (!report.wants(work)) continue;
    share_input(scratch, std::move(input.bytes));
    const BerthSession session(screen_size, printing_on_demand("true"));
    // tmux cannot wait for text, and polling would slow it, so that starts only once all is written.
    const TmuxPane pane(scratch, screen_size, printing_on_demand("tmux wait-for -S written"));
    const Trial ours = [&, round = 0]() mutable {
      ++round;
      session.tui("send", {"--yes-controller", "--text", fmt::format("{}\r", round), "--until-text",
                           fmt::format("END {}.", round), patience_flag()});
    };
    const Trial theirs = [&, round = 0]() mutable {
      ++round;
      pane.run({"send-keys", std::to_string(round), "Enter", ";", "wait-for", "written"});
      pane.poll_for(fmt::format("END {}.", round));
    };
    report.compare(work, ours, theirs, {"tmux", 2}, {.rounds = 5});
    require_same_screen(session, pane);
    session.remove();
    pane.remove();
  }
}

void terminal_snapshot(const Report& report, const Home& home, const std::string& scratch) {
  const std::string work = "Snapshot of a 200x50 terminal";
  if (!report.wants(work + ", after a pause")) return;
  constexpr TerminalSize size{200, 50};
  constexpr size_t cells = size_t{size.cols} * size.rows;
  // No row may end in a space, which both would leave out.
  std::string text = plain_input(cells).substr(0, cells);
  for (char& letter : text) letter = letter > ' ' ? letter : '_';
  const std::string last_row = text.substr(cells - size.cols);
  share_input(scratch, text);

  const std::string script = "cat input; read -r _";
  const BerthSession session(size, script);
  const TmuxPane pane(scratch, size, script);
  session.tui("wait", {"--text", last_row, patience_flag()});
  pane.poll_for(last_row);
  require_same_screen(session, pane);
  report.compare_hot_and_cold(
      work, requesting(home.socket(), fmt::format("GET /api/v1/sessions/{}/screen", session.id()), last_row),
      running({pane.capture_command(), 0, cells + size.rows}), {"`tmux capture-pane`", 5}, {.rounds = 21, .burst = 21});
  session.remove();
  pane.remove();
}

// Neither PTY echoes, so a byte can come back only by way of `cat`.
constexpr const char* echoing_script = "stty raw -echo; echo READY; exec cat";

// A person at a terminal, with a client in it that shows `echoing_script`.
class Typist {
 public:
  explicit Typist(const Words& client)
      : name_(client.at(0)), master_(open_file("/dev/ptmx", O_RDWR | O_NOCTTY)), client_(start_on_pty(client)) {
    for (std::string shown; shown.find("READY") == std::string::npos;) shown += next_output();
    while (wait_until_readable(master_.get(), after(300ms))) next_output();  // The rest of the first paint.
  }

  void type_and_see() {
    const std::string key(1, static_cast<char>('a' + (typed_++ % 26)));
    if (write_all(master_.get(), key) != 0) fail(Fault::failed, "{} took no key", name_);
    const std::string echo = next_output();
    if (echo != key) fail(Fault::failed, "{} echoed {} as {}", name_, key, printable(echo));
  }

 private:
  Child start_on_pty(const Words& client) const {
    check(::unlockpt(master_.get()), "cannot unlock a PTY");
    const Fd slave(check(::ioctl(master_.get(), TIOCGPTPEER, O_RDWR | O_NOCTTY | O_CLOEXEC), "cannot open a PTY"));
    const winsize size{.ws_row = screen_size.rows, .ws_col = screen_size.cols};
    check(::ioctl(slave.get(), TIOCSWINSZ, &size), "cannot size a PTY");
    termios modes{};
    check(::tcgetattr(slave.get(), &modes), "cannot read a PTY's modes");
    ::cfmakeraw(&modes);
    check(::tcsetattr(slave.get(), TCSANOW, &modes), "cannot set a PTY's modes");
    return Child({.argv = client, .descriptors = {slave.get(), slave.get(), STDERR_FILENO}});
  }

  std::string next_output() const {
    std::array<char, 4096> buffer;
    const bool ready = wait_until_readable(master_.get(), after(patience));
    const ssize_t size = ready ? ::read(master_.get(), buffer.data(), buffer.size()) : 0;
    if (size <= 0) fail(Fault::failed, "{} shows nothing more", name_);
    return {buffer.data(), static_cast<size_t>(size)};
  }

  std::string name_;
  Fd master_;
  Child client_;
  unsigned typed_ = 0;
};

void terminal_echo(const Report& report, const std::string& scratch) {
  const std::string work = "Keystroke to echo in a terminal";
  const std::string ssh_config = scratch + "/ssh_config";
  if (!report.wants(work + ", after a pause") || !path_exists(ssh_config)) return;
  const BerthSession session(screen_size, echoing_script);
  {
    Typist ours({"berth", "session", "attach", "--write", session.id()});
    Typist theirs({"ssh", "-tt", "-F", ssh_config, "127.0.0.1", echoing_script});
    report.compare_hot_and_cold(
        work, [&] { ours.type_and_see(); }, [&] { theirs.type_and_see(); }, {"`ssh -tt` on loopback", 2},
        {.rounds = 21, .burst = 101});
  }
  session.remove();
}

void terminal_echo_under_load(const Report& report, const std::string& scratch) {
  const std::string work = "Keystroke to echo in a terminal during a large cp, p99";
  if (!report.wants(work)) return;
  const BerthSession session(screen_size, echoing_script);
  {
    Typist typist({"berth", "session", "attach", "--write", session.id()});
    const std::jthread copier([file = large_file(scratch)](const std::stop_token& stop) {
      while (!stop.stop_requested()) output_of({"berth", "cp", file, "bench:/work/copy"});
    });
    Report::tail(work, [&] { typist.type_and_see(); }, 1000, 5ms, 5ms);
  }
  session.remove();
}

Trial finding(Words search, std::string line) {
  return [search = std::move(search), line = std::move(line)] {
    const std::string found = output_of(search);
    if (split(found, '\n').size() != 1 || found.find(line) == std::string::npos) {
      fail(Fault::failed, "`{}` found \"{}\"", join(search, " "), printable(found.substr(0, 400)));
    }
  };
}

void terminal_search(const Report& report, const std::string& scratch) {
  const std::string work = "Search in 100 MB of a terminal's transcript";
  if (!report.wants(work)) return;
  const std::string marker = "MARKER";  // The other lines have no capitals.
  const std::string line = fmt::format("this line has the {} in it", marker);
  std::string text = plain_input(101'000'000);
  std::erase(text, '\r');
  text.resize(text.rfind('\n', 100'000'000) + 1);
  text.insert(text.rfind('\n', text.size() - (100 * kib)) + 1, line + '\n');
  share_input(scratch, std::move(text));
  output_of({"zstd", "-q", scratch + "/input"});

  const BerthSession session(screen_size, "cat input");
  session.tui("wait", {"--exit", patience_flag()});
  report.compare(work, finding({"berth", "tui", "search", session.id(), marker}, line),
                 finding({"sh", "-c", R"(zstd -dc "$0" | grep "$1")", scratch + "/input.zst", marker}, line),
                 {"`zstd -dc` piped to `grep`", 1}, {.rounds = 9});
  session.remove();
}

}  // namespace

void terminals(const Report& report, const Home& home, const std::string& scratch) {
  terminal_output(report, scratch);
  terminal_snapshot(report, home, scratch);
  terminal_echo(report, scratch);
  terminal_echo_under_load(report, scratch);
  terminal_search(report, scratch);
}

}  // namespace berth::bench
