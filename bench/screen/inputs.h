#pragma once

#include <string>
#include <vector>

#include "terminal/size.h"

namespace berth::bench {

inline constexpr TerminalSize screen_size{120, 40};

struct Input {
  std::string name;
  std::string bytes;
};

// Lines of random words, of about that size in all, the same each time.
std::string plain_input(size_t size);

// Plain, coloured, CJK and full-redraw output of about that size, the same each time.
std::vector<Input> screen_inputs(size_t size);

}  // namespace berth::bench
