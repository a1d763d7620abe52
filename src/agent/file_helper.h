#pragma once

#include <string>
#include <string_view>

#include "agent/launch.h"

// File work is done by a copy of the agent for each stream. It has the rights of the user that it acts for, and no
// disk, however slow, and no listing, however long, can cost the agent itself time or memory.
namespace berth {

inline constexpr std::string_view file_helper_word = "file-helper";

// Starts one that serves this socket. Blocks.
void start_file_helper(int socket, const std::string& user, const LaunchSettings& settings);

// Its main, given the arguments that follow the word.
int run_file_helper(const std::string& user, const std::string& default_user, const std::string& folder);

}  // namespace berth
