#pragma once

#include <functional>
#include <string>

#include "base/time.h"
#include "files/entry.h"
#include "files/ignore.h"

namespace berth::files {

// Called for each folder before its names are read, with its path in the tree. It may add to the rules.
using OnFolder = std::function<void(int folder, const std::string& path)>;

// Lists a tree for a sync, without reading any file. What is ignored is listed as that, and not entered.
Listing scan(const std::string& root, IgnoreRules& rules, const OnFolder& on_folder, std::int64_t now_ms = unix_ms());

// Fails unless `scan` could have given this listing under those rules.
void require_well_formed(const Listing& listing, const IgnoreSources& sources);

}  // namespace berth::files
