#pragma once

#include <string>
#include <string_view>

#include "terminal/modes.h"

namespace berth::terminal {

// What a terminal with a US keyboard sends for a press of the key under these modes. A name is one character or a word
// such as Enter, PageUp or F5, after any of C-, M- and S-. Case matters only in a character, and not after C-: C-C is
// C-c, and C-S-c is with Shift. Fails with Fault::invalid.
std::string encode_key(std::string_view name, const Modes& modes);

// Line ends become CR. If the program asked for brackets, the text gets them, and loses whatever could end them early:
// ESC, CSI, the characters that raise signals, and bytes that are not UTF-8.
std::string encode_paste(std::string_view text, const Modes& modes);

// The length of a press of the key at the start of `bytes`, in any encoding, or 0. `letter` is printable ASCII.
size_t match_key(std::string_view bytes, char letter, bool control);

// The length of a Kitty release, repeat or press of a bare modifier at the start of `bytes`, or 0.
size_t match_key_noise(std::string_view bytes);

}  // namespace berth::terminal
