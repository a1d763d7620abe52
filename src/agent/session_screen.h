#pragma once

#include <cstdint>

#include "agent/session_input.h"
#include "async/loop.h"
#include "async/turns.h"
#include "protocol/terminal_messages.h"
#include "terminal/terminal.h"

namespace berth {

// What a terminal session shows, and whether it waits for input. It answers the program's queries.
class SessionScreen {
 public:
  // How long a synchronized frame may keep the last one on show.
  static constexpr Duration frame_patience = std::chrono::seconds(1);
  // A program that polls its terminal may be busy all the same, unless its screen has been still for this long.
  static constexpr Duration settle_time = std::chrono::milliseconds(400);

  // `changed` is notified when the version changes.
  // `log_text` gets the text that leaves the screen, and at the end what is left on it.
  SessionScreen(Loop& loop, TerminalSize size, SessionInput& input, Notifier& changed,
                std::function<void(std::string_view)> log_text)
      : loop_(loop), terminal_(size), input_(input), changed_(changed), log_text_(std::move(log_text)) {
    terminal_.keep_departed();
  }

  void show(std::string_view output);
  void resize(TerminalSize size);
  // Counts a write by a client.
  void note_input();
  // Runs until `finish`.
  static Task<> limit_frames(std::shared_ptr<SessionScreen> self);
  void finish();

  // It gets the text that leaves the screen, for as long as it lives.
  void add_watch(std::weak_ptr<TextWatch> watch);

  // Asks the kernel. The answer stands in the snapshot until the next output or input.
  Task<> find_out_if_waiting();
  [[nodiscard]] bool waits_for_input() const { return confidence_ > 0; }

  [[nodiscard]] const terminal::Terminal& terminal() const { return terminal_; }
  [[nodiscard]] Snapshot snapshot() const;
  [[nodiscard]] std::string unlogged_text() const;
  [[nodiscard]] std::uint64_t version() const { return version_; }
  [[nodiscard]] std::uint64_t input_seq() const { return input_seq_; }
  // Of the last output or input.
  [[nodiscard]] Time active_at() const { return active_at_; }
  // The most that its rows take.
  [[nodiscard]] size_t memory_held() const;

 private:
  void on_activity();
  void pass_on_effects();

  Loop& loop_;
  terminal::Terminal terminal_;
  SessionInput& input_;
  Notifier& changed_;
  std::function<void(std::string_view)> log_text_;
  std::vector<std::weak_ptr<TextWatch>> watches_;
  Notifier frame_opened_;
  Turns probes_;
  Time frame_due_ = never;
  Time active_at_ = Clock::now();
  Time probed_at_;
  std::uint64_t version_ = 1;
  std::uint64_t input_seq_ = 0;
  std::uint64_t attention_seq_ = 0;
  std::optional<std::string> notification_;
  double confidence_ = 0;
  bool finished_ = false;
};

}  // namespace berth
