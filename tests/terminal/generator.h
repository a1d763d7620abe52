#pragma once

#include <cstdint>
#include <random>
#include <string>
#include <vector>

#include "terminal/terminal.h"

namespace berth::test {

// Who must agree with the model on the output. Each leaves out more than the one before.
enum class Audience : std::uint8_t { model, xterm_js, tmux };

// Makes up a program's output.
class Generator {
 public:
  Generator(unsigned seed, TerminalSize size, Audience audience)
      : random_(seed),
        model_(size),
        audience_(audience),
        wide_(audience == Audience::model || (audience == Audience::xterm_js && seed % 3 == 0)) {}

  // Each is some text, a control or a whole sequence.
  std::vector<std::string> steps(int count);
  std::string output(int count);
  // Such output with bytes changed, lost and added, and with huge numbers.
  std::string garbage(int count);

  // From 0 to `most`. The standard distributions would differ between libraries.
  int up_to(size_t most) { return static_cast<int>(random_() % (most + 1)); }

 private:
  std::string step();
  std::string expand(std::string_view pattern);
  std::string text();
  std::string rendition();
  std::string one_of(std::string_view words);

  std::mt19937 random_;
  terminal::Terminal model_;  // Tells when a step would meet a known difference.
  Audience audience_;
  // tmux keeps half of a wide character that is written over, so it gets none. xterm.js gives the pen's attributes to
  // the cell that one leaves empty at the end of a row, so it gets wide characters or attributes, and not both.
  bool wide_;
};

}  // namespace berth::test
