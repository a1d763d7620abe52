#pragma once

#include <string>

#include "base/home.h"
#include "report.h"

namespace berth::bench {

// The rows for `berth cp` and `berth sync`.
void file_rows(const Report& report, const Home& home, const std::string& scratch);

// Of that many folders, with 100 small files in each.
void make_wide_tree(int folders, const std::string& path);

// Makes a file of 512 MiB there, and gives its path.
std::string large_file(const std::string& scratch);

}  // namespace berth::bench
