#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "terminal/size.h"

namespace berth::test {

// What a fresh xterm.js shows after each piece of one output, in the form of describe_screen.
std::vector<std::string> xterm_js_screens(TerminalSize size, const std::vector<std::string>& pieces);

// What a fresh tmux pane shows after each of these outputs, in the form of describe_text.
std::vector<std::string> tmux_screens(TerminalSize size, const std::vector<std::string>& outputs);

// The path of a file in this folder.
std::string source_file(std::string_view name);

}  // namespace berth::test
