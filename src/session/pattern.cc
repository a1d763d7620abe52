#include "session/pattern.h"

#include <re2/re2.h>

#include <cstring>

#include "base/error.h"

namespace berth {

Pattern::Pattern(std::string text, Options options) : text_(std::move(text)) {
  if (!options.regex && !options.ignore_case) return;
  RE2::Options settings;
  settings.set_log_errors(false);
  settings.set_case_sensitive(!options.ignore_case);
  regex_ = std::make_shared<RE2>("(?m)" + (options.regex ? text_ : RE2::QuoteMeta(text_)), settings);
  if (!regex_->ok()) fail(Fault::invalid, "the regular expression is wrong: {}", RE2(text_, settings).error());
}

std::optional<std::string_view> Pattern::find(std::string_view text, size_t from) const {
  if (from > text.size()) return std::nullopt;
  if (!regex_) {
    const void* place = ::memmem(text.begin() + from, text.size() - from, text_.data(), text_.size());
    if (place == nullptr) return std::nullopt;
    return std::string_view(static_cast<const char*>(place), text_.size());
  }
  re2::StringPiece match;
  if (!regex_->Match(text, from, text.size(), RE2::UNANCHORED, &match, 1)) return std::nullopt;
  return std::string_view(match.data(), match.size());
}

}  // namespace berth
