#include "inputs.h"

#include <fmt/format.h>

#include <random>

#include "terminal/unicode.h"

namespace berth::bench {
namespace {

class Writer {
 public:
  // Like a build's log. Some lines wrap.
  std::string plain_line() {
    std::string line;
    for (unsigned words = between(2, 22); words > 0; --words) line += word() + ' ';
    return line + "\r\n";
  }

  // Like highlighted code, with a colour for each word.
  std::string coloured_line() {
    std::string line;
    for (unsigned words = between(2, 22); words > 0; --words) line += colour() + word() + "\x1b[0m ";
    return line + "\r\n";
  }

  std::string cjk_line() {
    std::string line;
    for (unsigned count = between(5, 70); count > 0; --count) {
      terminal::append_utf8(between(0, 2) == 0 ? between(U'ぁ', U'ん') : between(U'一', U'一' + 3000), line);
      if (between(0, 15) == 0) line += ' ';
    }
    return line + "\r\n";
  }

  // Like an editor or a monitor that draws every row in place.
  std::string frame() {
    std::string bytes = "\x1b[?25l";
    for (int row = 1; row <= screen_size.rows; ++row) {
      bytes += fmt::format("\x1b[{};1H", row);
      for (int field = 0; field < 4; ++field) {
        bytes += colour();
        bytes += fmt::format("{:28}", word() + ' ' + word());
      }
      bytes += "\x1b[m\x1b[K";
    }
    return bytes + "\x1b[?25h";
  }

 private:
  unsigned between(unsigned least, unsigned most) { return least + (random_() % (most - least + 1)); }

  std::string word() {
    std::string letters(between(2, 10), ' ');
    for (char& letter : letters) letter = static_cast<char>(between('a', 'z'));
    return letters;
  }

  std::string colour() {
    const unsigned value = between(0, 255);
    switch (between(0, 3)) {
      case 0: return fmt::format("\x1b[3{}m", value % 8);
      case 1: return fmt::format("\x1b[1;3{}m", value % 8);
      case 2: return fmt::format("\x1b[38;5;{}m", value);
      default: return fmt::format("\x1b[38;2;{};{};{}m", value, 255 - value, between(0, 255));
    }
  }

  std::mt19937 random_{1};
};

std::string filled_with(std::string (Writer::*piece)(), size_t size) {
  Writer writer;
  std::string bytes;
  while (bytes.size() < size) bytes += (writer.*piece)();
  return bytes;
}

}  // namespace

std::string plain_input(size_t size) { return filled_with(&Writer::plain_line, size); }

std::vector<Input> screen_inputs(size_t size) {
  return {{"plain", plain_input(size)},
          {"coloured", filled_with(&Writer::coloured_line, size)},
          {"CJK", filled_with(&Writer::cjk_line, size)},
          {"full-redraw", filled_with(&Writer::frame, size)}};
}

}  // namespace berth::bench
