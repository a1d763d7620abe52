#pragma once

#include <functional>

#include "async/task.h"

namespace berth {

// Runs two tasks side by side. When either ends, `end_other` is called once, and must make the other end too.
// Returns when both have ended, with the first exception if there was one.
Task<> together(Task<> first, Task<> second, std::function<void()> end_other);

}  // namespace berth
