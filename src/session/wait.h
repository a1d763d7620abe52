#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "session/pattern.h"
#include "terminal/screen.h"

namespace berth {

// What a program waits for. All that is given must hold; with nothing given, it holds at once.
struct Condition {
  std::optional<std::string> text;
  std::optional<std::string> regex;  // RE2's syntax. ^ and $ match at each line.
  std::optional<std::string> gone;
  std::int64_t idle_ms = 0;
  bool input = false;
  bool exit = false;
  std::optional<std::uint64_t> changed_since;  // The version of a snapshot.

  bool operator==(const Condition&) const = default;
};

// Judges the parts of a condition that are about text. Give it all text that leaves the screen, and show it the screen
// after every change. Text that has appeared once counts for good.
class TextWatch {
 public:
  // Fails if a pattern is empty or malformed.
  explicit TextWatch(const Condition& condition);

  // From now on, only text that is not on this screen yet counts, and text is gone only after it was there.
  void ignore_present(const terminal::Screen& screen);
  void add_departed(std::string_view text);
  bool holds(const terminal::Screen& screen);

 private:
  struct Sought {
    Pattern pattern;
    std::vector<std::string> old_matches;
    bool found = false;
  };

  void search(const terminal::Screen& screen, const std::string& shown);
  // Gives how many bytes went.
  size_t trim_departed();

  std::vector<Sought> sought_;
  std::optional<std::string> gone_;
  bool gone_was_there_ = true;
  bool only_new_ = false;
  std::string departed_;
};

}  // namespace berth
