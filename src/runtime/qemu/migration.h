#pragma once

#include <cstdint>

namespace berth {

// Reads the migration of a stopped machine to its end. The pages of its main memory, which is known by its size, go to
// their places in `ram`, where those of zeros stay holes. All else goes to `state`, which is then the migration of a
// machine that has mapped that file. Blocks, and fails on a part that it does not know.
void split_migration(int stream, std::uint64_t memory_size, int ram, int state);

}  // namespace berth
