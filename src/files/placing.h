#pragma once

#include <sys/types.h>

#include <optional>
#include <string>

#include "files/draft.h"
#include "files/entry.h"

// Putting one entry in its place. The name is never followed, so nothing happens outside the folder.
namespace berth::files {

// -1 leaves it as it is.
struct Owner {
  uid_t user = static_cast<uid_t>(-1);
  gid_t group = static_cast<gid_t>(-1);

  bool operator==(const Owner&) const = default;
};

struct Place {
  int folder = -1;
  std::string name;
  std::string shown;
  Owner owner;                    // Without one, a file that is replaced keeps its own.
  std::optional<Stamp> replaces;  // If given, what is there must have this stamp.
};

// Each fails with the old content in place.
void place_file(Draft& draft, const Entry& entry, const Place& place);
void place_link_or_fifo(const Entry& entry, const Place& place);
void place_hard_link(int target_folder, const std::string& target_name, const Place& place);
// Its owner may write there until `close_folder`, whatever the mode.
void place_folder(mode_t mode, const Place& place);
void close_folder(int folder, const Entry& entry, const std::string& shown);

// A folder must be empty.
void remove_from(Kind kind, const Place& place);

}  // namespace berth::files
