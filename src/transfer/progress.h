#pragma once

#include <functional>

#include "files/sink.h"

namespace berth {

struct Progress {
  std::uint64_t files = 0;
  std::uint64_t bytes = 0;
  std::uint64_t total_bytes = 0;  // 0 while it is not known.
};

using OnProgress = std::function<void(const Progress&)>;

// Calls `send` with a sink that passes all on to `sink`, and finishes that. If the connection breaks, the error names
// the path that was on its way, beneath `root`.
files::Receipt watch_transfer(const std::string& root, files::TreeSink& sink, const OnProgress& on_progress,
                              const std::function<void(files::TreeSink&)>& send);

}  // namespace berth
