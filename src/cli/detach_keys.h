#pragma once

#include <string>
#include <string_view>

namespace berth {

// Finds Ctrl-] and then d in what the user types, under any keyboard protocol. Ctrl-] twice types it once.
class DetachKeys {
 public:
  // Gives what is for the program.
  std::string pass(std::string_view typed);
  [[nodiscard]] bool pressed() const { return pressed_; }

 private:
  std::string held_;
  bool in_paste_ = false;
  bool pressed_ = false;
};

}  // namespace berth
