#pragma once

#include <functional>
#include <vector>

#include "async/task.h"

namespace berth {

// Runs two tasks side by side. When either ends, `end_other` is called once, and must make the other end too.
// Returns when both have ended, with the first exception if there was one.
Task<> together(Task<> first, Task<> second, std::function<void()> end_other);

// Runs the tasks side by side. Returns when all have ended, with the first exception if there was one.
Task<> all_of(std::vector<Task<>> tasks);

// Runs `undo` if `attempt` fails, and then fails the same way.
Task<> or_undo(Task<> attempt, Task<> undo);

}  // namespace berth
