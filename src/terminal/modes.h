#pragma once

#include <array>
#include <cstdint>

namespace berth::terminal {

// What a program has switched on or off.
struct Modes {
  bool application_cursor = false;
  bool application_keypad = false;
  bool autowrap = true;
  bool bracketed_paste = false;
  bool cursor_visible = true;
  bool focus_reports = false;
  bool insert = false;
  bool newline = false;  // A line feed also returns the carriage, and Enter sends both.
  bool origin = false;
  bool reverse_video = false;
  bool reverse_wrap = false;
  bool theme_reports = false;
  std::uint16_t mouse_tracking = 0;  // The mode that is set: 9, 1000, 1002 or 1003.
  std::uint16_t mouse_encoding = 0;  // Likewise: 1005, 1006, 1015 or 1016.
  std::uint8_t cursor_style = 0;
  std::uint8_t modify_other_keys = 0;  // xterm's level, 0 to 2.
  std::uint8_t kitty_keyboard = 0;     // The flags in force on the screen that is shown.

  bool operator==(const Modes&) const = default;
};

// The DEC private modes that are no more than a switch.
struct Switch {
  int number;
  bool Modes::* state;
};
inline constexpr std::array<Switch, 10> switches{{{1, &Modes::application_cursor},
                                                  {5, &Modes::reverse_video},
                                                  {6, &Modes::origin},
                                                  {7, &Modes::autowrap},
                                                  {25, &Modes::cursor_visible},
                                                  {45, &Modes::reverse_wrap},
                                                  {66, &Modes::application_keypad},
                                                  {1004, &Modes::focus_reports},
                                                  {2004, &Modes::bracketed_paste},
                                                  {2031, &Modes::theme_reports}}};
inline constexpr std::array mouse_trackings{9, 1000, 1002, 1003};
inline constexpr std::array mouse_encodings{1005, 1006, 1015, 1016};

}  // namespace berth::terminal
