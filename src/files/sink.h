#pragma once

#include <functional>
#include <optional>
#include <string_view>

#include "base/fd.h"
#include "files/entry.h"

namespace berth::files {

// Takes a tree, an entry at a time: `begin`, a file's content, then `commit`, or `report` if it cannot be had after
// all. A call that throws ends the whole transfer.
class TreeSink {
 public:
  virtual ~TreeSink() = default;

  virtual void begin(const Entry& entry) = 0;
  virtual void write(std::string_view bytes) = 0;
  // The next bytes are waiting in a pipe, from where they can be moved without a copy.
  virtual void write_from(int pipe, size_t size);
  virtual void write_hole(std::uint64_t size);
  virtual void commit() = 0;
  // Also drops the entry that has begun, if there is one.
  virtual void report(Problem problem) = 0;
  // How many bytes there are in all. It may come at any time, or never.
  virtual void expect(std::uint64_t /*bytes*/) {}
  virtual Receipt finish() = 0;
};

// Moves content from a file or a socket to a sink by reference to its pages.
class Splicer {
 public:
  // Up to `most` bytes, and gives how many: 0 at the end, and -1 with errno if the source fails.
  ssize_t move(int source, std::uint64_t most, TreeSink& sink);

 private:
  std::optional<Pipe> pipe_;
};

// Empties `size` bytes of a pipe into a descriptor, and lowers `size` as it goes. Returns 0 or the errno.
[[nodiscard]] int drain_pipe(int pipe, int target, size_t& size);

}  // namespace berth::files
