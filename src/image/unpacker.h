#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "base/fd.h"

namespace berth {

// Reads a file that is plain, or packed by gzip, zstd, xz, lz4 or bzip2. Calls block.
class Unpacker {
 public:
  Unpacker(Fd file, std::string shown);
  ~Unpacker();

  // Empty at the end. Fails if the file is damaged or cut short.
  std::string_view next();
  // As "sha256:HEX", of all that `next` has given. Only once.
  std::string digest();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

std::string sha256_of(std::string_view bytes);

}  // namespace berth
