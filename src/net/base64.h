#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace berth {

std::string to_base64(std::string_view bytes);

// The standard alphabet, padded or not. Nothing if the text is anything else.
std::optional<std::string> from_base64(std::string_view text);

}  // namespace berth
