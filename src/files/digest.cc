#include "files/digest.h"

#include <xxhash.h>

#include <cstring>

namespace berth::files {
namespace {

constexpr size_t block_size = size_t{64} << 10;

}  // namespace

Digest digest_of(std::string_view bytes) {
  const XXH128_hash_t hash = ::XXH3_128bits(bytes.data(), bytes.size());
  return {hash.low64, hash.high64};
}

Digester::Digester() : state_(::XXH3_createState(), [](XXH3_state_t* state) { ::XXH3_freeState(state); }) {
  if (::XXH3_128bits_reset(state_.get()) != XXH_OK) throw std::bad_alloc();
}

void Digester::add_block(std::string_view block) {
  if (block.size() == block_size && block[0] == 0 && std::memcmp(block.data(), &block[1], block_size - 1) == 0) {
    ++zero_blocks_;
    return;
  }
  if (zero_blocks_ > 0) ::XXH3_128bits_update(state_.get(), &zero_blocks_, sizeof zero_blocks_);
  zero_blocks_ = 0;
  ::XXH3_128bits_update(state_.get(), block.data(), block.size());
}

void Digester::add(std::string_view bytes) {
  while (!bytes.empty()) {
    const std::string_view piece = bytes.substr(0, block_size - partial_.size());
    bytes.remove_prefix(piece.size());
    if (piece.size() == block_size) {
      add_block(piece);
    } else if (partial_.append(piece).size() == block_size) {
      add_block(partial_);
      partial_.clear();
    }
  }
}

void Digester::add_zeros(std::uint64_t count) {
  const size_t to_edge = std::min<std::uint64_t>(count, block_size - partial_.size());
  add(std::string(to_edge, '\0'));
  zero_blocks_ += (count - to_edge) / block_size;
  partial_.append((count - to_edge) % block_size, '\0');
}

Digest Digester::take() {
  add_block(partial_);
  partial_.clear();
  const XXH128_hash_t hash = ::XXH3_128bits_digest(state_.get());
  ::XXH3_128bits_reset(state_.get());
  return {hash.low64, hash.high64};
}

}  // namespace berth::files
