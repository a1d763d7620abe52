// The escape sequence files of the xterm.js project, each with the screen that real xterm showed.

#include <gtest/gtest.h>

#include <filesystem>
#include <set>

#include "base/file.h"
#include "base/process.h"
#include "terminal/terminal.h"
#include "terminal/text.h"

namespace berth::test {
namespace {

std::string without_trailing_blanks(std::string_view lines) {
  std::string text;
  for (const char byte : std::string(lines) + '\n') {
    if (byte == '\n') text.erase(text.find_last_not_of(' ') + 1);
    text += byte;
  }
  return text.erase(text.find_last_not_of('\n') + 1);
}

std::string as_from_pty(std::string_view written) {
  std::string bytes;
  for (const char byte : written) bytes += byte == '\n' ? "\r\n" : std::string(1, byte);
  return bytes;
}

std::string screen_after_pieces(std::string_view bytes, size_t piece_size) {
  terminal::Terminal terminal({80, 25});
  for (size_t at = 0; at < bytes.size(); at += piece_size) terminal.feed(bytes.substr(at, piece_size));
  return screen_text(terminal.screen());
}

TEST(OutsideCases, ShowWhatXtermShowed) {
  const auto folder = environment_variable("BERTH_TERMINAL_CASES");
  if (!folder || !path_exists(*folder)) {
    GTEST_SKIP() << "BERTH_TERMINAL_CASES names no copy of test/fixtures/escape_sequence_files from xterm.js";
  }
  // In these, the xterm of the day wraps after a backward tab, and backs from the first row into the last.
  const std::set<std::string> departures{"t0084-CBT", "t0103-reverse_wrap"};

  int matches = 0;
  for (std::filesystem::path path : std::filesystem::directory_iterator(*folder)) {
    if (path.extension() != ".in" || departures.contains(path.stem())) continue;
    const std::string bytes = as_from_pty(read_file(path));
    const std::string expected = without_trailing_blanks(read_file(path.replace_extension(".text")));
    EXPECT_EQ(screen_after_pieces(bytes, bytes.size()), expected) << path.stem();
    EXPECT_TRUE(screen_after_pieces(bytes, 1) == expected) << path.stem() << ", a byte at a time";
    ++matches;
  }
  EXPECT_GE(matches, 72);
}

}  // namespace
}  // namespace berth::test
