#pragma once

#include <cstdlib>
#include <filesystem>
#include <map>
#include <string>

#include "base/error.h"
#include "base/file.h"

namespace berth::test {

// A folder for one test.
class Scratch {
 public:
  Scratch() { check(::mkdtemp(path_.data()) != nullptr ? 0 : -1, "cannot make {}", path_); }
  Scratch(const Scratch&) = delete;
  ~Scratch() { std::filesystem::remove_all(path_); }

  [[nodiscard]] const std::string& path() const { return path_; }
  std::string operator/(const std::string& name) const { return path_ + "/" + name; }

  void write(const std::string& name, std::string_view content) const {
    std::filesystem::create_directories(std::filesystem::path(*this / name).parent_path());
    write_file(*this / name, content);
  }

  // A folder is "/", a symlink "-> TARGET", and a file its content.
  using Content = std::map<std::string, std::string>;
  [[nodiscard]] Content content() const {
    Content all;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(path_)) {
      std::string& what = all[entry.path().string().substr(path_.size() + 1)];
      if (entry.is_symlink()) {
        what = "-> " + std::filesystem::read_symlink(entry).string();
      } else {
        what = entry.is_directory() ? "/" : read_file(entry.path());
      }
    }
    return all;
  }

 private:
  std::string path_ = "/var/tmp/berth-unit.XXXXXX";
};

}  // namespace berth::test
