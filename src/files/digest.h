#pragma once

#include <memory>
#include <string_view>

#include "files/entry.h"

struct XXH3_state_s;

// XXH3 with 128 bits. It finds changes and is no defence: a guest that could forge a digest could as well lie about it.
namespace berth::files {

Digest digest_of(std::string_view bytes);

class Digester {
 public:
  Digester();

  void add(std::string_view bytes);
  // Of all since the last call.
  Digest take();

 private:
  std::unique_ptr<XXH3_state_s, void (*)(XXH3_state_s*)> state_;
};

}  // namespace berth::files
