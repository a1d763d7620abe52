#pragma once

#include <string>
#include <vector>

#include "files/placing.h"

// Single operations on a path that the caller has named. Each error names the path.
namespace berth::files {

// A symlink is not followed. Its `path` is the last name.
Entry describe_path(const std::string& path);
std::vector<Entry> describe_content(const std::string& folder);

// Makes those that are missing, with mode 0755.
void make_folders(const std::string& path, Owner owner);
void make_one_folder(const std::string& path, mode_t mode, bool with_parents);
void make_symlink(const std::string& path, const std::string& target);
void remove_path(std::string path, bool recursive);
void rename_path(const std::string& from, const std::string& to, bool overwrite);

// For a destination on the host. An earlier transfer may have brought a symlink that leads anywhere, so this fails if
// the path ends in one, or passes through one beneath the current folder.
void require_no_planted_link(const std::string& path);

// A regular file whose size is right, even if the path leads into /proc.
Fd open_to_read(const std::string& path);

// The folder of a path, made if need be, and its last name.
struct Spot {
  Spot(const std::string& path, Owner owner);

  Fd folder;
  Place place;
};

}  // namespace berth::files
