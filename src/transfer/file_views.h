#pragma once

#include <span>

#include "async/loop.h"
#include "net/exchange.h"
#include "transfer/file_call.h"

// The HTTP routes for files that the agent and the daemon both serve, as views on the file protocol.
namespace berth {

struct FileRoute {
  std::string_view method;
  std::string_view path;
  Task<> (*serve)(Loop& loop, Exchange& exchange, FileDialer dial);
};

std::span<const FileRoute> file_routes();

}  // namespace berth
