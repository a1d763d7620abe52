#pragma once

#include <string>
#include <string_view>

#include "session/command.h"

// A script that a new sandbox runs once.
namespace berth {

inline constexpr size_t largest_userdata = size_t{256} << 10;
inline constexpr const char* userdata_path = "/run/berth/userdata";

// Without the marks that Windows adds. Fails, naming the cause, unless it is a script.
std::string clean_userdata(std::string_view text);

// What runs it from `userdata_path`, where nothing can be executed directly.
Command userdata_command(std::string_view script);

}  // namespace berth
