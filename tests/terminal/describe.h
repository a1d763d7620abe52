#pragma once

#include <string>

#include "terminal/terminal.h"

namespace berth::test {

// Terminals as text, so that a failed comparison shows where two differ.

// What tmux-screens can tell: the cursor and the text.
std::string describe_text(const terminal::Screen& screen);

// What xterm-screens.js can tell: colours, attributes and some modes as well.
std::string describe_screen(const terminal::Screen& screen);

// All that a repaint must carry.
std::string describe_state(const terminal::Terminal& terminal);

// The first rule that the screen breaks of those that hold after any input, or nothing.
std::string broken_rule(const terminal::Screen& screen);

}  // namespace berth::test
