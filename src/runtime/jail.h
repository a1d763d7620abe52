#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

namespace berth {

// For a process of the host that a guest talks to. It sees the system's programs, and little else.
struct Jail {
  // A relative path is taken from the current folder, and is the same in the jail. One that is missing is left out.
  std::vector<std::string> read_only;
  std::vector<std::string> writable;
  bool keeps_network = false;
  // Who root becomes. Any other user stays who it is.
  uid_t user = 0;
  std::vector<gid_t> groups;
};

// The caller has one thread. Its next child is the first process of a new namespace of pids. Its current folder is then
// one in memory, which it may write to. Blocks.
void enter_jail(const Jail& jail);

}  // namespace berth
