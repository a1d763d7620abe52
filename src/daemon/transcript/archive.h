#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "session/output_log.h"

namespace berth {

// A stretch of a session: its frames but for those of text, and apart from them its text, which is all that a search
// has to unpack.
struct Block {
  Position end = 0;
  std::int64_t ts = 0;
  std::uint64_t lines_before = 0;
  bool follows_gap = false;
  std::string text;
  std::string frames;
};

// The blocks of one session, in two files, so that the older half can be dropped. Calls block.
// Any number may read while one appends.
class Archive {
 public:
  enum class Part : std::uint8_t { text, frames };

  struct End {
    Position position = 0;
    std::uint64_t lines = 0;
  };

  // The two files together hold at most `largest` bytes, or two blocks if that is more.
  Archive(const std::string& stem, std::uint64_t largest)
      : older_(stem + ".old"), newer_(stem + ".log"), largest_(largest) {}

  // Cuts off a block that a crash left half written.
  [[nodiscard]] End recover() const;
  // Gives the number of lines that it holds.
  std::uint64_t append(const Block& block) const;
  // Each block that ends beyond `after`, with one of its parts, until `visit` returns false. The first block that is
  // kept follows a gap, if there were others before it.
  void read(Part part, Position after, const std::function<bool(const Block&)>& visit) const;

  [[nodiscard]] std::uint64_t size() const;
  void remove() const;
  void copy_to(const Archive& other) const;

 private:
  std::string older_;
  std::string newer_;
  std::uint64_t largest_;
};

}  // namespace berth
