#pragma once

#include <sys/stat.h>

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "base/error.h"

// What is said of files, in a copy and in a sync.
namespace berth::files {

enum class Kind : std::uint8_t {
  absent,
  file,
  folder,
  symlink,
  hard_link,
  fifo,
  special,     // A socket or a device.
  ignored,     // In a listing, like the next two.
  reserved,    // Git's, a draft, or a link to a secret.
  unreadable,  // A folder whose content is unknown, which is not the same as empty.
};

Kind kind_of(const struct stat& status);

inline constexpr std::string_view secrets_folder = "/run/berth/secrets";

// Setuid and setgid are never carried, since the owner is not.
inline constexpr std::uint16_t carried_mode_bits = 01777;

// The start of one item of a tree that is on its way.
struct Entry {
  std::string path;
  Kind kind = Kind::file;
  std::uint16_t mode = 0;
  std::uint64_t size = 0;  // As it was when the file was opened.
  std::int64_t mtime = 0;
  std::int64_t mtime_ns = UTIME_OMIT;
  std::string target;      // What a symlink holds, or the path of a hard link's earlier entry.
  bool has_links = false;  // A later entry may be a hard link to it.
};

// Of a file's content or a symlink's target. All zeros if it is not known.
using Digest = std::array<std::uint64_t, 2>;

// Changes whenever a file does, provided that the file was settled when it was taken. 0 stands for no file.
using Stamp = std::uint64_t;
Stamp stamp_of(const struct stat& status);

// As lstat, but only the owner and what a stamp is made of, and never from the cache of a file system such as NFS or
// FUSE.
int look_afresh(int folder, const std::string& name, struct stat& status);

struct Version {
  Kind kind = Kind::absent;
  std::uint16_t mode = 0;
  std::uint64_t size = 0;
  std::uint64_t mtime = 0;  // As `in_nanoseconds` gives it.
  Digest digest{};
};

// Only to compare for equality, since it wraps around.
constexpr std::uint64_t in_nanoseconds(std::uint64_t seconds, std::uint64_t fraction) {
  return (seconds * 1'000'000'000) + fraction;
}

struct Listed {
  std::string path;
  Version version;
  Stamp stamp = 0;
  bool settled = false;  // Its last change was at least a tick of the file system's clock ago.
};

// In tree order, without the root.
using Listing = std::vector<Listed>;
inline constexpr size_t most_listed = 2'000'000;

// One change that a sync makes. It is left out if the destination no longer has that stamp.
struct Step {
  std::string path;
  Kind kind = Kind::absent;
  Stamp replaces = 0;
};

struct Steps {
  std::vector<Step> removals;  // What is in a folder comes before the folder.
  std::vector<Step> copies;    // In tree order.
};

// Why one path did not arrive.
struct Problem {
  std::string path;
  std::string message;
  Fault fault = Fault::failed;
  bool harmless = false;  // It is of a kind that no copy can hold.
};

Problem problem_with(std::string path, const std::exception& error);
// Also knows what the errors of file calls mean.
Fault fault_of_file_error(const std::exception& error);

struct Receipt {
  static constexpr size_t most_problems = 1000;

  std::uint64_t files = 0;
  std::uint64_t bytes = 0;
  std::uint64_t failures = 0;  // Of which only the first are among the problems.
  std::vector<Problem> problems;
};

// Fails as the first problem, if there is one.
void require_complete(const Receipt& receipt);

}  // namespace berth::files
