#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <string>
#include <string_view>

#include "protocol/transcript_messages.h"
#include "session/pattern.h"

namespace berth {

// Finds lines in text that comes in pieces, cut anywhere. No I/O.
class LineSearch {
 public:
  // A line is searched in parts of this size, and shown up to `longest_shown`.
  static constexpr size_t longest_line = size_t{1} << 20;
  static constexpr size_t longest_shown = 2000;
  static constexpr size_t most_context = 100;

  // Fails if the query is malformed.
  explicit LineSearch(TranscriptQuery query);

  // Before any text, if the first lines are no longer kept.
  void skip_lines(std::uint64_t count) { seq_ += count; }
  void add(std::string_view text, std::int64_t ts);
  [[nodiscard]] bool is_done() const { return reply_.more || seq_ > query_.to_seq; }
  TranscriptReply finish() &&;

 private:
  void search(std::string_view lines);
  void pass_over(std::string_view lines);
  TranscriptItem take_line(std::string_view& lines, bool match);

  TranscriptQuery query_;
  Pattern pattern_;
  TranscriptReply reply_;
  std::string partial_;
  std::deque<TranscriptItem> before_;
  size_t matches_ = 0;
  size_t context_due_ = 0;
  std::uint64_t seq_ = 1;
  std::int64_t ts_ = 0;
};

}  // namespace berth
