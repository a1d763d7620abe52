#include "agent/session.h"

#include <sys/ioctl.h>
#include <sys/wait.h>

#include <algorithm>

#include "agent/process_tree.h"
#include "base/error.h"
#include "base/units.h"
#include "terminal/replies.h"

namespace berth {
namespace {

using namespace std::chrono_literals;

// A detached command's log is all there is of its output, so it is as long as the machine can spare.
size_t log_capacity(const Command& command, const GuestSetup& guest) {
  if (command.detached) return std::clamp<size_t>(guest.memory_bytes / 32, SessionOutput::paced_capacity, 16 * mib);
  return SessionOutput::paced_capacity;
}

Outcome outcome_of(const SessionRecord& record) {
  Outcome outcome{.stopped = record.stop.cause, .forced = record.stop.forced};
  const int status = record.wait_status.value_or(SIGKILL);
  if (WIFSIGNALED(status)) {
    outcome.ending = Ending::signaled;
    outcome.signal = WTERMSIG(status);
  } else {
    outcome.code = WEXITSTATUS(status);
  }
  return outcome;
}

Task<> hold_during(std::shared_ptr<void> /*held*/, Task<> task) { co_await std::move(task); }

}  // namespace

Session::Session(const SessionContext& context, std::string key, Command command)
    : context_(context),
      record_{.key = std::move(key),
              .command = std::move(command),
              .created_at = unix_ms(),
              .tree_mark = make_tree_mark(),
              .controller = {.left_at = steady_ms(Clock::now())}},
      output_(record_, changed_, log_capacity(record_.command, context.settings.guest)),
      input_(record_, changed_),
      lease_(record_, changed_, life_changed_, [this] { detach(); }) {
  if (const auto size = record_.command.terminal) {
    screen_ = std::make_shared<SessionScreen>(context.loop, *size, input_, changed_,
                                              [this](std::string_view text) { output_.append_text(text); });
    output_.append(FrameType::resized, encode_size(*size));
    output_.show_on(screen_.get());
  }
  if (record_.command.timeout_ms > 0) record_.timeout_at = steady_ms(after(Duration(record_.command.timeout_ms)));
}

Task<> Session::run() {
  Reaper::Watch watch(context_.reaper, [this](int status) {
    record_.wait_status = status;
    life_changed_.notify_all();
  });
  co_await start(watch);
  if (record_.outcome) co_return;
  co_await wait_for_exit_or_stop();
  if (record_.stop.cause != StopCause::none) co_await stop_tree();
  co_await output_.complete(
      [this] { return context_.loop.offload(std::bind_front(has_busy_filter, ProcessTree{record_.tree_mark})); });
  finish(outcome_of(record_));
}

Task<> Session::start(Reaper::Watch& watch) {
  Loop& loop = context_.loop;
  Launched launched =
      co_await loop.offload([&] { return launch(record_.command, context_.settings, record_.tree_mark, watch.pid()); });
  if (launched.failure) co_return finish(*launched.failure);

  record_.pid = watch.pid();
  const auto beside = [&](Task<> task) { loop.spawn(hold_during(shared_from_this(), std::move(task))); };
  if (screen_) beside(SessionScreen::limit_frames(screen_));
  output_.expect_pumps(launched.err ? 2 : 1);
  beside(output_.pump(FrameType::out, Descriptor(loop, std::move(launched.out))));
  if (launched.err) beside(output_.pump(FrameType::err, Descriptor(loop, std::move(launched.err))));
  if (launched.in) {
    beside(input_.feed(Descriptor(loop, std::move(launched.in))));
  } else {
    input_.close();
  }
  changed_.notify_all();
}

Task<> Session::wait_for_exit_or_stop() {
  while (!record_.wait_status && record_.stop.cause == StopCause::none) {
    const Time timeout_at = time_of(record_.timeout_at);
    co_await life_changed_.wait(std::min({timeout_at, abandoned_at(), lease_.silent_at()}));
    // If it is the machine that was paused, the controller's frames are there to be read first.
    if (Clock::now() >= lease_.silent_at()) co_await life_changed_.wait(after(1s));
    if (Clock::now() >= lease_.silent_at()) detach();
    if (Clock::now() >= timeout_at) request_stop(StopCause::timeout);
    if (Clock::now() >= abandoned_at()) request_stop(StopCause::abandoned);
  }
}

Task<> Session::stop_tree() {
  const auto signal_all = [this](std::initializer_list<int> signals) -> Task<size_t> {
    const ProcessTree tree{record_.tree_mark, record_.wait_status ? 0 : record_.pid};
    co_return co_await context_.loop.offload([&] { return signal_tree(tree, signals); });
  };
  // An interactive shell ignores SIGTERM, and a stopped process must run to see either.
  // An init that shuts down has sent SIGTERM to everyone, and many programs take a second as an order to hurry.
  const bool warned = context_.settings.is_init && record_.stop.cause == StopCause::shutdown;
  co_await signal_all({record_.command.terminal ? SIGHUP : 0, warned ? 0 : SIGTERM, SIGCONT});
  const Time kill_at = time_of(record_.stop.kill_at);
  for (Duration pause = 2ms; Clock::now() < kill_at; pause = std::min<Duration>(pause * 2, 200ms)) {
    if (record_.wait_status && co_await signal_all({}) == 0) co_return;
    co_await life_changed_.wait(std::min(after(pause), kill_at));
  }
  // All are stopped before any is killed, or a fork bomb would fill each freed place. One that is stuck in the
  // kernel is given up on, with its SIGKILL pending.
  const Time give_up_at = after(60s);
  while (co_await signal_all({SIGSTOP}) > 0 && Clock::now() < give_up_at) {
    record_.stop.forced = true;
    co_await signal_all({SIGSTOP, SIGKILL});
    co_await sleep_for(5ms);
  }
}

void Session::finish(Outcome outcome) {
  outcome.output_cut = output_.was_cut();
  if (screen_) screen_->finish();
  outcome.ended_at = unix_ms();
  record_.outcome = std::move(outcome);
  record_.command.env.clear();
  input_.close();
  changed_.notify_all();
}

void Session::request_stop(StopCause cause) {
  if (record_.wait_status || record_.outcome || record_.stop.cause != StopCause::none) return;
  record_.stop = {.cause = cause, .kill_at = steady_ms(after(grace))};
  output_.reconsider();
  life_changed_.notify_all();
}

Time Session::abandoned_at() const {
  if (record_.command.detached || record_.controller.left_at == 0) return never;
  return time_of(record_.controller.left_at + context_.settings.guest.abandon_after_ms);
}

std::shared_ptr<SessionScreen> Session::screen() const {
  if (!record_.command.terminal) fail(Fault::invalid, "the session has pipes, and no screen");
  if (!screen_) fail(Fault::not_found, "the session has ended, and its screen is no longer kept");
  return screen_;
}

size_t Session::memory_held() const { return output_.memory_held() + (screen_ ? screen_->memory_held() : 0); }

void Session::drop_output() {
  output_.drop();
  output_.show_on(nullptr);
  screen_ = nullptr;
}

std::vector<ReaderInfo> Session::members() const {
  std::vector<ReaderInfo> members(readers_.begin(), readers_.end());
  std::ranges::sort(members, {},
                    [](auto& reader) { return std::pair(std::string_view(reader.client), !reader.controls); });
  members.erase(std::ranges::unique(members, {}, &ReaderInfo::client).begin(), members.end());
  return members;
}

void Session::readers_changed() {
  ++readers_version_;
  changed_.notify_all();
}

void Session::detach() {
  record_.command.detached = true;
  output_.reconsider();
}

void Session::take_input(std::uint64_t number, FrameType type, std::string_view payload) {
  if (number > record_.controller.frames_taken) fail(Fault::invalid, "input frames are missing");
  if (number < record_.controller.frames_taken) return;
  switch (type) {
    case FrameType::input: screen_ ? type_on_terminal(payload) : input_.add(payload); break;
    case FrameType::detach: detach(); break;
    case FrameType::input_end: input_.end(); break;
    case FrameType::signal: signal(decode_number(payload)); break;
    case FrameType::resize: resize(decode_size(payload)); break;
    case FrameType::stop: request_stop(StopCause::requested); break;
    default: fail(Fault::invalid, "unknown input frame {}", static_cast<int>(type));
  }
  ++record_.controller.frames_taken;
}

// The screen has answered every query, so what a client's own terminal says to them is dropped.
void Session::type_on_terminal(std::string_view bytes) {
  const std::string keys = terminal::without_replies(bytes);
  if (keys.empty()) return;
  screen_->note_input();
  input_.add(keys);
}

// To the whole foreground job, as a terminal would send it.
void Session::signal(std::uint64_t number) const {
  if (number == 0 || number >= NSIG) fail(Fault::invalid, "there is no signal {}", number);
  if (record_.pid == 0 || record_.wait_status) return;
  const pid_t foreground = input_.terminal() >= 0 ? ::tcgetpgrp(input_.terminal()) : 0;
  ::killpg(foreground > 1 ? foreground : record_.pid, static_cast<int>(number));
}

void Session::resize(TerminalSize size) {
  checked_size(size.cols, size.rows);
  const winsize window{.ws_row = size.rows, .ws_col = size.cols};
  if (record_.command.terminal == size || ::ioctl(input_.terminal(), TIOCSWINSZ, &window) < 0) return;
  record_.command.terminal = size;
  screen_->resize(size);
  output_.append(FrameType::resized, encode_size(size));
}

}  // namespace berth
