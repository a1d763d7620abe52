#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <string_view>

namespace berth {

inline constexpr size_t small_file_limit = size_t{1} << 20;

// Fails if the file cannot be read or is longer than `limit`.
std::string read_file(const std::string& path, size_t limit = small_file_limit);

// The first `limit` bytes, or nothing if the file cannot be read. Never waits on a FIFO.
std::optional<std::string> try_read_file(const std::string& path, size_t limit = small_file_limit);

// The last `limit` bytes; empty if there is no such file.
std::string read_file_tail(const std::string& path, size_t limit);

void write_file(const std::string& path, std::string_view content, mode_t mode = 0644);

// For its owner alone. After a crash the file is the old one or the new one, whole.
void replace_file(const std::string& path, std::string_view content);

// For files in /proc and /sys, which are never created and judge each write. Returns 0 or the errno.
[[nodiscard]] int write_control_file(const std::string& path, std::string_view content);

// Succeeds if the folder exists already.
void make_folder(const std::string& path, mode_t mode);

bool path_exists(const std::string& path);

// Writes the files that hold a machine's name, beneath `root`.
void write_host_name(const std::string& root, const std::string& host_name);

// The folder that holds the running program.
std::string program_folder();

}  // namespace berth
