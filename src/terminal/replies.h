#pragma once

#include <string>
#include <string_view>

namespace berth::terminal {

// The screen model answers a program's queries, so the answers of an attached terminal are taken out of its input.
// All else stays: keys, mouse and focus reports, the clipboard, sequences that are cut short, and what is pasted.
std::string without_replies(std::string_view input);

}  // namespace berth::terminal
