#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "files/sink.h"

// Uncompressed tar, for programs that call the API. Both fail at the first entry that cannot be had.
namespace berth::files {

// Of a folder's content, or of anything else under its own name. Sockets and devices are left out.
void write_tar(const std::string& path, const std::function<void(std::string_view)>& put);

struct TarEntry {
  Entry entry;
  std::uint64_t uid = 0;
  std::uint64_t gid = 0;
  std::vector<std::pair<std::string, std::string>> attributes;
};

class TarReader {
 public:
  // `next` gives the archive's next bytes, or none at its end.
  explicit TarReader(std::function<std::string_view()> next);
  ~TarReader();

  // Nothing at the end. Fails on a name that leads upwards.
  std::optional<TarEntry> next();
  // That entry with the content of the last one. A device is left out.
  void pass_to(TreeSink& sink, const Entry& entry);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace berth::files
