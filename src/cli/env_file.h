#pragma once

#include <functional>
#include <optional>
#include <string>

#include "session/command.h"

namespace berth {

// Gives the caller's own value of a variable, if it has one.
using VariableLookup = std::function<std::optional<std::string>(const std::string& name)>;

// NAME=VALUE, taken as it is; or NAME alone, for the caller's value if there is one.
void add_variable(Environment& environment, std::string_view setting, const VariableLookup& lookup);

// One setting to a line, with # comments and an optional `export`. Quotes around a value are dropped, and may span
// lines. Nothing is expanded. Fails as "FILE:LINE: ...".
void add_env_file(Environment& environment, std::string_view text, std::string_view file, const VariableLookup& lookup);

}  // namespace berth
