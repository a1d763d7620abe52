#include "files/digest.h"

#include <xxhash.h>

namespace berth::files {

Digest digest_of(std::string_view bytes) {
  const XXH128_hash_t hash = ::XXH3_128bits(bytes.data(), bytes.size());
  return {hash.low64, hash.high64};
}

Digester::Digester() : state_(::XXH3_createState(), [](XXH3_state_t* state) { ::XXH3_freeState(state); }) {
  if (::XXH3_128bits_reset(state_.get()) != XXH_OK) throw std::bad_alloc();
}

void Digester::add(std::string_view bytes) { ::XXH3_128bits_update(state_.get(), bytes.data(), bytes.size()); }

Digest Digester::take() {
  const XXH128_hash_t hash = ::XXH3_128bits_digest(state_.get());
  ::XXH3_128bits_reset(state_.get());
  return {hash.low64, hash.high64};
}

}  // namespace berth::files
