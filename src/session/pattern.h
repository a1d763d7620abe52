#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace re2 {
class RE2;
}

namespace berth {

// Text, or a regular expression in RE2's syntax whose ^ and $ match at each line. Finding takes linear time.
class Pattern {
 public:
  struct Options {
    bool regex = false;
    bool ignore_case = false;
  };

  // Fails if it is malformed.
  Pattern(std::string text, Options options);

  // The first match that starts at `from` or later.
  [[nodiscard]] std::optional<std::string_view> find(std::string_view text, size_t from) const;

 private:
  std::string text_;
  std::shared_ptr<const re2::RE2> regex_;  // None where plain text will do.
};

}  // namespace berth
