#include "cli/foreground.h"

#include <tuple>

#include <unistd.h>

#include <array>
#include <csignal>
#include <vector>

#include "async/together.h"
#include "base/error.h"
#include "base/process.h"
#include "base/units.h"
#include "cli/output.h"

namespace berth {
namespace {

std::vector<int> signals_to_pass() {
  std::vector<int> signals{SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGWINCH};
  struct sigaction hangup{};
  ::sigaction(SIGHUP, nullptr, &hangup);
  if (hangup.sa_handler != SIG_IGN) signals.push_back(SIGHUP);  // It is ignored under nohup.
  return signals;
}

}  // namespace

StdioSink::StdioSink(Loop& loop, std::function<void()> on_failure)
    : out_(loop, STDOUT_FILENO), err_(loop, STDERR_FILENO), on_failure_(std::move(on_failure)) {}

Task<> StdioSink::on_output(FrameType stream, std::string_view bytes) {
  if (failure_ != 0) co_return;
  if (drawn_) drawn_->follow(bytes);
  failure_ = co_await (stream == FrameType::err ? err_ : out_).write(bytes);
  if (failure_ != 0) on_failure_();
}

Task<size_t> StdioSink::take_from(Descriptor& socket, FrameType stream, size_t most) {
  return (stream == FrameType::err ? err_ : out_).splice_from(socket, failure_ == 0 ? most : 0);
}

// What is on the screen is erased, and not scrolled away, since after the first it is a stale copy.
Task<> StdioSink::on_keyframe(Position, TerminalSize, std::string_view paint) {
  co_await on_output(FrameType::out, fmt::format("\x18{}\x1b[H\x1b[J{}", drawn_ ? drawn_->put_back() : "", paint));
}

Task<> StdioSink::on_demoted() {
  co_await err_.write("\r\nberth: another client controls this session, so you only watch; Ctrl-] d leaves\r\n");
}

void StdioSink::resize(TerminalSize size) {
  if (drawn_) drawn_->resize(size);
}

void StdioSink::put_terminal_back() {
  if (drawn_) std::ignore = write_all(STDOUT_FILENO, drawn_->put_back());
}

void StdioSink::on_gap(std::uint64_t bytes) {
  tell(fmt::format("about {} of output is missing here; the session keeps only the newest", format_size(bytes)));
}

std::optional<int> StdioSink::failure_status() const {
  if (failure_ == 0) return std::nullopt;
  if (failure_ == EPIPE) return 128 + SIGPIPE;
  fail(Fault::failed, "cannot write the command's output: {}", describe_errno(failure_));
}

Foreground::Foreground(Loop& loop, SessionDialer dial, Attachment::Plan plan, std::function<Task<>()> on_interrupt)
    : loop_(loop),
      command_(plan.start.value_or(Command{.terminal = TerminalSize{}, .input = true})),
      owns_command_(plan.start.has_value()),
      on_interrupt_(std::move(on_interrupt)),
      attachment_(std::move(dial), std::move(plan)),
      sink_(loop, [this] { owns_command_&& attachment_.controls() ? attachment_.stop() : attachment_.leave(); }),
      signals_(loop, signals_to_pass()) {}

Task<int> Foreground::run() {
  if (command_.input) stdin_.emplace(loop_);
  if (command_.input && command_.terminal) raw_mode_.emplace();

  const auto size = command_.terminal ? own_terminal_size() : std::nullopt;
  if (command_.terminal && ::isatty(STDOUT_FILENO) != 0) sink_.draws_on_terminal(size.value_or(TerminalSize{}));
  if (size && !owns_command_) attachment_.resize(*size);
  std::optional<Outcome> outcome;
  const auto follow = [&]() -> Task<> {
    outcome = co_await attachment_.run(sink_, feed(), [this] {
      if (stdin_) stdin_->close();
    });
  };
  co_await together(follow(), pass_signals(), [this] {
    signals_.close();
    sink_.put_terminal_back();
    raw_mode_.reset();
  });
  if (const auto status = sink_.failure_status()) co_return *status;
  if (detached() && attachment_.typed_ahead() > 0) {
    tell(fmt::format("the program was behind in reading, so the last {} of input was dropped",
                     format_size(attachment_.typed_ahead())));
  }
  if (detach_was_lost_ && !outcome) {
    fail(Fault::unavailable,
         "left without reaching the sandbox, so the shell ends after abandon_after, unless you run: "
         "berth session attach --takeover {}",
         attachment_.key());
  }
  if (interrupted_ && outcome && outcome->signal == SIGINT) std::ignore = std::raise(SIGINT);
  co_return report_outcome(outcome.value_or(Outcome{}));
}

Task<> Foreground::feed() {
  if (!stdin_) co_return;
  const auto buffer = std::make_unique_for_overwrite<std::array<char, largest_chunk>>();
  const bool person_types = detach_keys_ && ::isatty(STDIN_FILENO) != 0;
  std::string passed;
  while (const size_t size = co_await stdin_->read_some(*buffer)) {
    std::string_view typed(buffer->data(), size);
    if (detach_keys_) typed = passed = detach_keys_->pass(typed);
    if (!co_await (person_types ? attachment_.type_ahead(typed) : attachment_.send_input(typed))) co_return;
    if (detached()) break;
  }
  if (!detached()) co_return owns_command_ ? attachment_.end_input() : void();
  attachment_.detach();
  detach_was_lost_ = !co_await attachment_.deliver_input(after(signal_patience)) && owns_command_;
  attachment_.leave();
}

bool Foreground::pass_signal(int signal) {
  if (signal == SIGWINCH) {
    if (const auto size = own_terminal_size(); size && command_.terminal) {
      attachment_.resize(*size);
      sink_.resize(*size);
    }
    return false;
  }
  if (!owns_command_ || !attachment_.controls()) {
    attachment_.leave();
    return false;
  }
  interrupted_ |= signal == SIGINT;
  signal == SIGTERM || signal == SIGHUP ? attachment_.stop() : attachment_.signal(signal);
  return signal != SIGUSR1 && signal != SIGUSR2;
}

Task<> Foreground::pass_signals() {
  int ending_signal = 0;
  std::uint64_t mark = 0;
  Time due = never;
  while (!attachment_.over()) {
    const auto signal = co_await signals_.next(due);
    if (!signal) {
      if (attachment_.over() || Clock::now() < due) co_return;
      if (on_interrupt_ || !attachment_.has_taken(mark)) break;
      due = never;
    } else if (pass_signal(*signal) && due == never) {
      ending_signal = *signal;
      mark = attachment_.input_mark();
      due = after(signal_patience);
    }
  }
  if (attachment_.over()) co_return;

  // The output may be stuck in a write that nothing can interrupt, so we leave from here.
  sink_.put_terminal_back();
  raw_mode_.reset();
  attachment_.leave();
  if (on_interrupt_) co_await on_interrupt_();
  std::ignore = std::raise(ending_signal);
  signals_.unblock();
  ::_exit(128 + ending_signal);
}

void tell_how_to_attach(const std::string& session_key) {
  if (::isatty(STDERR_FILENO) != 0) std::ignore = write_all(STDERR_FILENO, "\n");
  tell(fmt::format("detached; to go on: berth session attach --write {}", session_key.substr(0, 8)));
}

int report_outcome(const Outcome& outcome) {
  const std::string_view how = outcome.forced ? ", with SIGKILL since SIGTERM was not enough" : "";
  if (!outcome.started()) {
    tell(outcome.error);
  } else if (outcome.stopped == StopCause::timeout) {
    tell(fmt::format("the command timed out and was ended{}", how));
  } else if (outcome.stopped == StopCause::shutdown) {
    tell(fmt::format("the sandbox was stopped, which ended the command{}", how));
  } else if (outcome.stopped == StopCause::abandoned) {
    tell(fmt::format("the command was ended{}, because its client was away for too long", how));
  } else if (outcome.stopped == StopCause::none && outcome.ending == Ending::signaled && outcome.signal == SIGKILL) {
    tell("the command got SIGKILL, as it does when the sandbox runs out of memory");
  }
  if (outcome.output_cut) tell("a background job is still printing, and the rest of that is discarded");
  return exit_status(outcome);
}

}  // namespace berth
