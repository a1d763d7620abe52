#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "terminal/parser.h"
#include "terminal/screen.h"

namespace berth::terminal {

// Something that a program did which leaves no mark on the screen.
struct Event {
  enum class Kind : std::uint8_t { bell, notification, clipboard };

  Kind kind;
  std::string text;  // For the clipboard, in base64.

  bool operator==(const Event&) const = default;
};

// What a shell has said of itself with OSC 133.
enum class ShellPhase : std::uint8_t { unknown, prompt, running };

// An xterm without a window: a program's output goes in, and a screen and the answers to its queries come out.
class Terminal {
 public:
  static constexpr int usual_history = 1000;
  // A synchronized frame that grows past this is drawn as it is.
  static constexpr size_t largest_frame = size_t{2} << 20;
  // Beyond these, what has not been taken is dropped.
  static constexpr size_t most_reply_bytes = size_t{64} << 10;
  static constexpr size_t most_events = 16;

  explicit Terminal(TerminalSize size, int history_rows = usual_history) : screen_(size, history_rows) {}

  // The bytes may be cut anywhere.
  void feed(std::string_view bytes);
  void resize(TerminalSize size);

  // Output within a synchronized frame is held back until the frame ends. The caller keeps the time limit.
  [[nodiscard]] bool holds_frame() const { return in_frame_; }
  void release_frame();

  // For the program's input.
  std::string take_replies() { return std::exchange(replies_, {}); }
  std::vector<Event> take_events() { return std::exchange(events_, {}); }

  // For a transcript; see Screen.
  void keep_departed() { screen_.keep_departed(); }
  std::string take_departed() { return screen_.take_departed(); }

  [[nodiscard]] const Screen& screen() const { return screen_; }
  [[nodiscard]] const std::string& title() const { return title_; }
  // The URL that OSC 7 gave.
  [[nodiscard]] const std::string& folder() const { return folder_; }
  [[nodiscard]] ShellPhase shell_phase() const { return shell_phase_; }

  // Output that brings a fresh terminal of this size to this state, even within a sequence or a character, so that
  // the rest of the program's output can follow it. It holds no query, but for any in a frame that is held back.
  [[nodiscard]] std::string repaint() const;

 private:
  void draw(std::string_view& bytes);
  void draw_all(std::string_view bytes);
  void hold(std::string_view& bytes);
  void on_control(char code);
  void on_escape(const Sequence& sequence);
  void on_csi(const Sequence& sequence);
  void on_marked_csi(const Sequence& sequence);
  void on_osc(std::string_view text);
  void on_dcs(std::string_view text);
  void set_mode(int number, bool on);
  void set_private_mode(int number, bool on);
  void answer_csi(const Sequence& sequence);
  void answer_colors(int command, std::string_view arguments);
  [[nodiscard]] int private_mode_status(int number) const;
  void reply(std::string_view bytes);
  void raise(Event::Kind kind, std::string_view text = {});

  Parser parser_;
  Screen screen_;
  bool in_frame_ = false;
  std::string frame_;
  std::string replies_;
  std::vector<Event> events_;
  std::string title_;
  std::string folder_;
  ShellPhase shell_phase_ = ShellPhase::unknown;
};

}  // namespace berth::terminal
