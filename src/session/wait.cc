#include "session/wait.h"

#include <re2/re2.h>

#include <algorithm>

#include "base/error.h"
#include "terminal/text.h"

namespace berth {
namespace {

std::unique_ptr<RE2> compile(const std::string& pattern) {
  RE2::Options options;
  options.set_log_errors(false);
  auto compiled = std::make_unique<RE2>("(?m)" + pattern, options);
  if (!compiled->ok()) fail(Fault::invalid, "the regular expression is wrong: {}", RE2(pattern, options).error());
  return compiled;
}

// Lines are read without the spaces at their ends, so a prompt such as "$ " must match without its own.
std::string needle_from(std::string text) {
  text.erase(text.find_last_not_of(' ') + 1);
  if (text.empty()) fail(Fault::invalid, "the text to wait for is empty");
  return text;
}

// A match is known by its line up to its end, and not by its place, so that one that scrolls stays the same.
std::vector<std::string> matches_in(const std::string& text, const RE2& pattern) {
  constexpr size_t most_context = 200;
  std::vector<std::string> matches;
  re2::StringPiece match;
  for (size_t at = 0; at <= text.size() && pattern.Match(text, at, text.size(), RE2::UNANCHORED, &match, 1);) {
    const size_t start = match.data() - text.data();
    const std::string_view before =
        std::string_view(text).substr(0, start).substr(start - std::min(start, most_context));
    const size_t context = before.size() - (before.rfind('\n') + 1);
    matches.push_back(text.substr(start - context, context + match.size()));
    at = start + std::max<size_t>(match.size(), 1);
  }
  std::ranges::sort(matches);
  return matches;
}

}  // namespace

TextWatch::TextWatch(const Condition& condition) {
  if (condition.text) sought_.push_back({compile(RE2::QuoteMeta(needle_from(*condition.text)))});
  if (condition.regex) sought_.push_back({compile(*condition.regex)});
  if (condition.gone) gone_ = needle_from(*condition.gone);
}

TextWatch::~TextWatch() = default;

std::string TextWatch::region(const terminal::Screen& screen) const {
  const terminal::Grid& grid = screen.grid();
  const std::int64_t first =
      first_row_ && on_alternate_ == screen.shows_alternate() ? *first_row_ - grid.scrolled() : 0;
  return unwrapped_text(screen, static_cast<int>(std::clamp<std::int64_t>(first, -grid.history(), 0)),
                        screen.size().rows);
}

// A screenful of scrollback stays in view, for a match that spans lines.
void TextWatch::remember(const terminal::Screen& screen) {
  const std::int64_t top = screen.grid().scrolled();
  const bool same_page = std::exchange(on_alternate_, screen.shows_alternate()) == screen.shows_alternate();
  first_row_ = first_row_ && same_page ? std::clamp(*first_row_, top - screen.size().rows, top) : top;
  for (Sought& sought : sought_) {
    if (only_new_ && !sought.found) sought.old_matches = matches_in(region(screen), *sought.pattern);
  }
}

void TextWatch::ignore_present(const terminal::Screen& screen) {
  only_new_ = true;
  gone_was_there_ = false;
  remember(screen);
  holds(screen);
}

bool TextWatch::holds(const terminal::Screen& screen) {
  for (Sought& sought : sought_) {
    sought.found =
        sought.found || !std::ranges::includes(sought.old_matches, matches_in(region(screen), *sought.pattern));
  }
  remember(screen);
  const bool is_there = gone_ && unwrapped_text(screen, 0, screen.size().rows).find(*gone_) != std::string::npos;
  gone_was_there_ |= is_there;
  return std::ranges::all_of(sought_, &Sought::found) && (!gone_ || (gone_was_there_ && !is_there));
}

}  // namespace berth
