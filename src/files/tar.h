#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "files/sink.h"

// Uncompressed tar, for programs that call the API. Both fail at the first entry that cannot be had.
namespace berth::files {

// Of a folder's content, or of anything else under its own name. Sockets and devices are left out.
void write_tar(const std::string& path, const std::function<void(std::string_view)>& put);

// `next` gives the archive's next bytes, or none at its end. Devices are left out.
void read_tar(const std::function<std::string_view()>& next, TreeSink& sink);

}  // namespace berth::files
