#pragma once

#include <string>

#include "terminal/parser.h"
#include "terminal/screen.h"

namespace berth::terminal {

// Select Graphic Rendition, both ways.

void apply_sgr(const Sequence& sequence, Screen& screen);

// The parameters that give this pen, whatever it was before: "0;1;31".
std::string sgr_parameters(const Screen& screen, Pen pen);

}  // namespace berth::terminal
