#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "attach/frames.h"

namespace berth {

// Turns the frames of a recording into the lines of asciicast v2.
class Asciicast {
 public:
  // Output from pipes gets the carriage returns that a terminal would have added.
  explicit Asciicast(bool from_terminal) : from_terminal_(from_terminal) {}

  std::string lines_for(Frame frame);
  std::string finish();

 private:
  std::string event(std::string_view kind, std::string_view data);

  bool from_terminal_;
  bool begun_ = false;
  TerminalSize size_;
  std::int64_t first_ms_ = 0;
  std::int64_t elapsed_ms_ = 0;
  std::array<std::string, 2> held_;  // The start of a character, for each stream.
};

}  // namespace berth
