#pragma once

namespace berth {

// Writes the disk's files to that socket, as `vm_files_protocol` says. Whoever writes to the disk waits meanwhile.
// Blocks.
void export_disk(int socket);

}  // namespace berth
