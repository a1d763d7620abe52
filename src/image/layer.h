#pragma once

#include <cstdint>
#include <string>

namespace berth {

// Unpacks a tar over a root file system, as OCI's layers are: with owners, modes, extended attributes and whiteouts. A
// symlink on the way to an entry is resolved as if that folder were /, so nothing is written outside it. Call it as the
// guest's root. Owners beyond `last_id` become that one. Devices are left out.
void apply_layer(int tar, const std::string& root, std::uint32_t last_id);

}  // namespace berth
