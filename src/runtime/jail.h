#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace berth {

// For a process of the host that a guest talks to. It sees the system's programs, and little else.
struct Jail {
  enum class Access : std::uint8_t { none, read, write };
  static constexpr const char* place_of_current_folder = "/folder";

  // A relative path is taken from the current folder, and is the same in the jail. One that is missing is left out.
  std::vector<std::string> read_only;
  std::vector<std::string> writable;
  // A helper that is given this may be root, so it gets neither the programs nor any device.
  Access current_folder = Access::none;
  bool keeps_network = false;
  // It takes a process in the new namespace to mount that, so the caller exits with 0, and a child of it returns.
  bool has_proc = false;
  // Who root becomes. Any other user stays who it is.
  uid_t user = 0;
  std::optional<gid_t> group;  // By default, the same number.
  std::vector<gid_t> groups;
};

// The caller has one thread. Its next child is the first process of a new namespace of pids. Its current folder is then
// one in memory, which it may write to. Blocks.
void enter_jail(const Jail& jail);

}  // namespace berth
