#pragma once

#include <functional>
#include <string>

#include "async/loop.h"
#include "base/process.h"

namespace berth {

// Takes a line for whoever waits, and fails if nobody does any more. An empty line only asks that.
using ReportProgress = std::function<Task<>(std::string)>;

inline Task<> report_to_nobody(std::string /*line*/) { co_return; }

// Runs a program of this machine, and reports each line that it prints. If it fails, so does this, with its last
// words. If it is missing, the error names that Debian package.
Task<> run_tool(Loop& loop, ChildOptions options, std::string package, ReportProgress report = report_to_nobody);

}  // namespace berth
