#include "cli/env_file.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"

namespace berth {
namespace {

std::string checked_name(std::string_view name) {
  if (name.empty() || std::ranges::any_of(name, [](unsigned char c) { return c <= ' ' || c >= 0x7f; })) {
    fail(Fault::invalid, "\"{}\" is not a variable's name; write NAME=VALUE", name.substr(0, 40));
  }
  return std::string(name);
}

// `text` begins at the opening quote, and is left at the line after the closing one.
std::string take_quoted(std::string_view& text) {
  const char quote = text.front();
  std::string value;
  size_t at = 1;
  for (; at < text.size() && text[at] != quote; ++at) {
    const std::string_view pair = text.substr(at, 2);
    if (pair == "\r\n" || (quote == '"' && (pair == "\\\"" || pair == "\\\\"))) ++at;
    value += text[at];
  }
  if (at == text.size()) fail(Fault::invalid, "the quote is not closed");
  const auto [trailer, rest] = cut(text.substr(at + 1), '\n');
  if (!trim(trailer).empty() && !trim(trailer).starts_with('#')) fail(Fault::invalid, "text follows the closing quote");
  text = rest;
  return value;
}

void take_setting(Environment& environment, std::string_view& text, const VariableLookup& lookup) {
  const std::string_view whole = text;
  std::string_view line = trim(cut(text, '\n').first);
  text = cut(text, '\n').second;
  if (line.empty() || line.starts_with('#')) return;
  if (line.starts_with("export ")) line = trim(line.substr(line.find(' ')));
  if (line.find('=') == std::string_view::npos) return add_variable(environment, line, lookup);

  const std::string name = checked_name(trim(cut(line, '=').first));
  const std::string_view value = trim(cut(line, '=').second);
  if (value.starts_with('"') || value.starts_with('\'')) {
    text = whole.substr(value.data() - whole.data());
    environment[name] = take_quoted(text);
  } else {
    environment[name] = trim(value.substr(0, std::min(value.find(" #"), value.find("\t#"))));
  }
}

}  // namespace

void add_variable(Environment& environment, std::string_view setting, const VariableLookup& lookup) {
  const auto [left, value] = cut(setting, '=');
  const std::string name = checked_name(left);
  if (left.size() < setting.size()) {
    environment[name] = value;
  } else if (const auto own = lookup(name)) {
    environment[name] = *own;
  }
}

void add_env_file(Environment& environment, std::string_view text, std::string_view file,
                  const VariableLookup& lookup) {
  if (text.find('\0') != std::string_view::npos) {
    fail(Fault::invalid, "{} holds NUL bytes, as UTF-16 does; save it as UTF-8", file);
  }
  require_line_feeds(text, file);
  for (std::string_view rest = without_byte_order_mark(text); !rest.empty();) {
    const std::string_view before = text.substr(0, text.size() - rest.size());
    try {
      take_setting(environment, rest, lookup);
    } catch (const Error& error) {
      fail(Fault::invalid, "{}:{}: {}", file, std::ranges::count(before, '\n') + 1, error.what());
    }
  }
}

}  // namespace berth
