#pragma once

#include <string_view>

#include "../measure.h"

namespace berth::bench {

// Each trial feeds the bytes to one terminal that it keeps, in pieces as a PTY's reader would. The bytes must outlive
// it.
Trial feeding_berth(std::string_view bytes);
Trial feeding_libtsm(std::string_view bytes);
Trial feeding_libvterm(std::string_view bytes);
Trial feeding_xterm_js(std::string_view bytes);

}  // namespace berth::bench
