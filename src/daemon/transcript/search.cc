#include "daemon/transcript/search.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"

namespace berth {
namespace {

// A byte-wide sum over a short stretch is a loop that compilers turn into vector code.
size_t count_lines(std::string_view text) {
  size_t count = 0;
  for (; text.size() >= 128; text.remove_prefix(128)) {
    std::uint8_t some = 0;
    for (size_t at = 0; at < 128; ++at) some += text[at] == '\n' ? 1 : 0;
    count += some;
  }
  return count + std::ranges::count(text, '\n');
}

}  // namespace

LineSearch::LineSearch(TranscriptQuery query)
    : query_(std::move(query)), pattern_(query_.text, {.regex = query_.regex, .ignore_case = query_.ignore_case}) {
  if (query_.limit == 0 || query_.limit > TranscriptQuery::most_items || query_.context > most_context) {
    fail(Fault::invalid, "the limit is 1 to {}, and the context up to {} lines", TranscriptQuery::most_items,
         most_context);
  }
}

void LineSearch::add(std::string_view text, std::int64_t ts) {
  ts_ = ts;
  if (const size_t first_end = text.find('\n'); first_end != std::string_view::npos) {
    search(std::exchange(partial_, {}).append(text.substr(0, first_end + 1)));
    const size_t last_end = text.rfind('\n');
    search(text.substr(first_end + 1, last_end - first_end));
    text.remove_prefix(last_end + 1);
  }
  partial_ += text;
  if (partial_.size() > longest_line) add("\n", ts);
}

TranscriptItem LineSearch::take_line(std::string_view& lines, bool match) {
  const auto [line, rest] = cut(lines, '\n');
  lines = rest;
  return {seq_++, ts_, to_valid_utf8(line.substr(0, longest_shown)), match};
}

void LineSearch::search(std::string_view lines) {
  while (!lines.empty() && !is_done()) {
    const auto match = pattern_.find(lines, 0);
    const size_t at = match ? match->data() - lines.data() : lines.size();
    const size_t start = at == lines.size() || at == 0 ? at : lines.rfind('\n', at - 1) + 1;
    pass_over(lines.substr(0, start));
    lines.remove_prefix(start);
    if (lines.empty() || is_done()) return;
    if (seq_ < query_.from_seq) {
      take_line(lines, false);
      before_.clear();
    } else if (matches_++ == query_.limit || reply_.items.size() >= TranscriptQuery::most_items) {
      reply_.more = true;
    } else {
      std::ranges::move(std::exchange(before_, {}), std::back_inserter(reply_.items));
      reply_.items.push_back(take_line(lines, true));
      context_due_ = query_.context;
    }
  }
}

void LineSearch::pass_over(std::string_view lines) {
  for (; context_due_ > 0 && !lines.empty(); --context_due_) reply_.items.push_back(take_line(lines, false));
  size_t kept_from = lines.size();
  for (size_t count = 0; count < query_.context && kept_from > 0; ++count) {
    kept_from = kept_from == 1 ? 0 : lines.rfind('\n', kept_from - 2) + 1;
  }
  seq_ += count_lines(lines.substr(0, kept_from));
  for (lines.remove_prefix(kept_from); !lines.empty();) before_.push_back(take_line(lines, false));
  while (before_.size() > query_.context) before_.pop_front();
}

TranscriptReply LineSearch::finish() && {
  if (!partial_.empty()) add("\n", ts_);
  return std::move(reply_);
}

}  // namespace berth
