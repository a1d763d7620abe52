#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "files/entry.h"

struct XXH3_state_s;

// XXH3 with 128 bits. It finds changes and is no defence: a guest that could forge a digest could as well lie about it.
namespace berth::files {

Digest digest_of(std::string_view bytes);

// Blocks of zeros are counted and not hashed, so a hole of any size takes no time, and equals zeros that are written.
class Digester {
 public:
  Digester();

  void add(std::string_view bytes);
  void add_zeros(std::uint64_t count);
  // Of all since the last call. For less than a block, it is that of `digest_of`.
  Digest take();

 private:
  void add_block(std::string_view block);

  std::unique_ptr<XXH3_state_s, void (*)(XXH3_state_s*)> state_;
  std::string partial_;
  std::uint64_t zero_blocks_ = 0;
};

}  // namespace berth::files
