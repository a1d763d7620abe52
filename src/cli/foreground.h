#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "async/signals.h"
#include "attach/attachment.h"
#include "cli/detach_keys.h"
#include "cli/stdio.h"
#include "cli/terminal.h"

namespace berth {

// A session's output on our stdout and stderr.
class StdioSink : public OutputSink {
 public:
  // `on_failure` is called once, when either cannot be written. The rest of the output is then dropped.
  StdioSink(Loop& loop, std::function<void()> on_failure);

  Task<> on_output(FrameType stream, std::string_view bytes) override;
  Task<size_t> take_from(Descriptor& socket, FrameType stream, size_t most) override;
  void on_gap(std::uint64_t bytes) override;

  Task<> on_keyframe(Position position, TerminalSize size, std::string_view paint) override;
  Task<> on_demoted() override;

  // From now on the output is a terminal's, shown on ours.
  void draws_on_terminal(TerminalSize size) { drawn_.emplace(size); }
  void resize(TerminalSize size);
  void put_terminal_back();

  // The exit status for a reader that has gone, or nothing if all was written. Fails on any other error.
  [[nodiscard]] std::optional<int> failure_status() const;

 private:
  OutputWriter out_;
  OutputWriter err_;
  std::function<void()> on_failure_;
  int failure_ = 0;
  std::optional<DrawnScreen> drawn_;
};

// Runs a command in a sandbox as if it were this process: with our stdio, our signals and our terminal.
class Foreground {
 public:
  // How long a signal may take to reach the command, before it ends us instead.
  static constexpr Duration signal_patience = std::chrono::seconds(2);

  // `on_interrupt`, if given, is run when the command has not ended that long after a signal, and we then exit.
  Foreground(Loop& loop, SessionDialer dial, Attachment::Plan plan, std::function<Task<>()> on_interrupt = {});

  // Lets Ctrl-] d leave the terminal running.
  void allow_detaching() { detach_keys_.emplace(); }
  [[nodiscard]] bool detached() const { return detach_keys_ && detach_keys_->pressed(); }

  // The exit status. If Ctrl-C ended the command, it ends us too as this is destroyed, so that a shell leaves its loop.
  Task<int> run();

 private:
  Task<> feed();
  // True if the signal is one that asks us to end.
  bool pass_signal(int signal);
  Task<> pass_signals();

  Loop& loop_;
  Command command_;
  bool owns_command_;  // Otherwise it has only attached, and ends nothing.
  std::function<Task<>()> on_interrupt_;
  Attachment attachment_;
  StdioSink sink_;
  std::optional<DetachKeys> detach_keys_;
  Signals signals_;
  std::optional<StdinReader> stdin_;
  std::optional<RawMode> raw_mode_;
  bool interrupted_ = false;
  bool detach_was_lost_ = false;
};

void tell_how_to_attach(const std::string& session_key);

// Says on stderr what the status alone would not, and gives the status.
int report_outcome(const Outcome& outcome);

}  // namespace berth
