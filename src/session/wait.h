#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "terminal/screen.h"

namespace re2 {
class RE2;
}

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

// Judges the parts of a condition that are about text. Show it the screen after every change: it also reads what has
// scrolled off since the last, and text that has appeared once counts for good.
class TextWatch {
 public:
  // Fails if a pattern is empty or malformed.
  explicit TextWatch(const Condition& condition);
  ~TextWatch();

  // From now on, only text that is not on this screen yet counts, and text is gone only after it was there.
  void ignore_present(const terminal::Screen& screen);
  bool holds(const terminal::Screen& screen);

 private:
  struct Sought {
    std::unique_ptr<re2::RE2> pattern;
    std::vector<std::string> old_matches;
    bool found = false;
  };

  [[nodiscard]] std::string region(const terminal::Screen& screen) const;
  void remember(const terminal::Screen& screen);

  std::vector<Sought> sought_;
  std::optional<std::string> gone_;
  bool gone_was_there_ = true;
  bool only_new_ = false;
  std::optional<std::int64_t> first_row_;  // Counted with the rows that have scrolled off.
  bool on_alternate_ = false;
};

}  // namespace berth
