#include "cli/output.h"

#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <tuple>

#include "base/error.h"
#include "base/fd.h"
#include "base/text.h"

namespace berth {

void print(std::string_view text) {
  const int cause = write_all(STDOUT_FILENO, text);
  if (cause == EPIPE) ::_exit(128 + SIGPIPE);
  if (cause != 0) fail(Fault::failed, "cannot write to stdout: {}", describe_errno(cause));
}

std::string with_controls_escaped(std::string json) {
  std::string escaped;
  for (size_t at = 0; at < json.size(); ++at) {
    const auto next = static_cast<unsigned char>(json[at + 1]);
    if (json[at] == '\x7f') {
      escaped += "\\u007f";
    } else if (json[at] == '\xc2' && next >= 0x80 && next < 0xa0) {
      escaped += fmt::format("\\u{:04x}", next);
      ++at;
    } else {
      escaped += json[at];
    }
  }
  return escaped;
}

void print_table(const Table& rows) {
  std::vector<size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t column = 0; column < row.size(); ++column) {
      widths[column] = std::max(widths[column], printable(row[column]).size());
    }
  }
  std::string text;
  for (const auto& row : rows) {
    for (size_t column = 0; column < row.size(); ++column) {
      text += fmt::format("{:{}}", printable(row[column]), column + 1 < row.size() ? widths[column] + 2 : 1);
    }
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  print(text);
}

std::string format_age(std::int64_t then) {
  const Duration age(unix_ms() - std::max<std::int64_t>(then, 0));
  return age < std::chrono::seconds(1) ? "0s" : format_duration(age);
}

void tell_on_terminal(std::string_view message) {
  if (::isatty(STDERR_FILENO) != 0) tell(message);
}

void tell(std::string_view message) {
  std::ignore = write_all(STDERR_FILENO, fmt::format("berth: {}\n", printable(message)));
}

}  // namespace berth
