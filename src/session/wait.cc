#include "session/wait.h"

#include <algorithm>

#include "base/error.h"
#include "terminal/text.h"

namespace berth {
namespace {

// Lines are read without the spaces at their ends, so a prompt such as "$ " must match without its own.
std::string needle_from(std::string text) {
  text.erase(text.find_last_not_of(' ') + 1);
  if (text.empty()) fail(Fault::invalid, "the text to wait for is empty");
  return text;
}

// Matches are counted and not placed, so that one that moves stays the same.
std::vector<std::string> matches_in(const std::string& text, const Pattern& pattern) {
  std::vector<std::string> matches;
  for (size_t at = 0; const auto match = pattern.find(text, at);) {
    matches.emplace_back(*match);
    at = match->data() - text.data() + std::max<size_t>(match->size(), 1);
  }
  std::ranges::sort(matches);
  return matches;
}

}  // namespace

TextWatch::TextWatch(const Condition& condition) {
  if (condition.text) sought_.push_back({Pattern(needle_from(*condition.text), {})});
  if (condition.regex) sought_.push_back({Pattern(*condition.regex, {.regex = true})});
  if (condition.gone) gone_ = needle_from(*condition.gone);
}

void TextWatch::add_departed(std::string_view text) {
  if (!std::ranges::all_of(sought_, &Sought::found)) departed_ += text;
}

size_t TextWatch::trim_departed() {
  constexpr size_t kept_for_long_matches = 4096;
  if (departed_.size() <= kept_for_long_matches) return 0;
  const size_t from = departed_.size() - kept_for_long_matches;
  const size_t line_end = departed_.find('\n', from);
  const size_t dropped = line_end != std::string::npos ? line_end + 1 : from;
  departed_.erase(0, dropped);
  return dropped;
}

void TextWatch::search(const terminal::Screen& screen, const std::string& shown) {
  // What is old on the main screen stays old while a full-screen program covers it.
  const std::string covered = only_new_ && screen.shows_alternate() ? main_page_text(screen) + '\n' : "";
  std::string region = covered + departed_ + shown;
  for (Sought& sought : sought_) {
    if (sought.found) continue;
    std::vector<std::string> matches = matches_in(region, sought.pattern);
    sought.found = !std::ranges::includes(sought.old_matches, matches);
    sought.old_matches = std::move(matches);
  }
  const size_t dropped = trim_departed();
  if (dropped == 0 || !only_new_) return;
  region.erase(covered.size(), dropped);
  for (Sought& sought : sought_) {
    if (!sought.found) sought.old_matches = matches_in(region, sought.pattern);
  }
}

void TextWatch::ignore_present(const terminal::Screen& screen) {
  only_new_ = true;
  gone_was_there_ = false;
  holds(screen);
  for (Sought& sought : sought_) sought.found = false;
}

bool TextWatch::holds(const terminal::Screen& screen) {
  const auto all_found = [this] { return std::ranges::all_of(sought_, &Sought::found); };
  if (all_found() && !gone_) return true;
  const std::string shown = unwrapped_text(screen, 0, screen.size().rows);
  if (!all_found()) search(screen, shown);
  const bool is_there = gone_ && shown.find(*gone_) != std::string::npos;
  gone_was_there_ |= is_there;
  return all_found() && (!gone_ || (gone_was_there_ && !is_there));
}

}  // namespace berth
