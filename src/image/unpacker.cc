#include "image/unpacker.h"

#include <archive.h>
#include <fmt/ranges.h>
#include <nettle/sha2.h>
#include <zlib.h>

#include <array>

#include "base/error.h"

namespace berth {
namespace {

class Sha256 {
 public:
  Sha256() { ::sha256_init(&context_); }

  void add(std::string_view bytes) {
    ::sha256_update(&context_, bytes.size(), reinterpret_cast<const std::uint8_t*>(bytes.data()));
  }

  std::string finish() {
    std::array<std::uint8_t, SHA256_DIGEST_SIZE> digest{};
    ::sha256_digest(&context_, digest.size(), digest.data());
    return fmt::format("sha256:{:02x}", fmt::join(digest, ""));
  }

 private:
  sha256_ctx context_{};
};

}  // namespace

// zlib comes first, since libarchive does not check gzip's checksum. Each passes on what is not its own format.
struct Unpacker::State {
  static la_ssize_t read_gzip(archive* others, void* context, const void** bytes) {
    auto& self = *static_cast<State*>(context);
    *bytes = self.buffer.data();
    const int size = ::gzread(self.gzip.get(), self.buffer.data(), self.buffer.size());
    int status = Z_OK;
    ::gzerror(self.gzip.get(), &status);
    if (status == Z_OK) return size;
    ::archive_set_error(others, EIO, "%s", status == Z_BUF_ERROR ? "it is cut short" : "it cannot be read or unpacked");
    return -1;
  }

  [[nodiscard]] bool has_more(int result) const {
    if (result == ARCHIVE_OK || result == ARCHIVE_EOF) return result == ARCHIVE_OK;
    const char* cause = ::archive_error_string(others.get());
    fail(Fault::invalid, "{} is damaged: {}", shown, cause != nullptr ? cause : "it is cut short");
  }

  std::string shown;
  std::string buffer = std::string(size_t{256} << 10, '\0');
  std::unique_ptr<gzFile_s, int (*)(gzFile)> gzip{nullptr, ::gzclose};
  std::unique_ptr<archive, int (*)(archive*)> others{::archive_read_new(), ::archive_read_free};
  Sha256 hash;
  bool ended = false;
};

Unpacker::Unpacker(Fd file, std::string shown) : state_(std::make_unique<State>(std::move(shown))) {
  state_->gzip.reset(::gzdopen(file.release(), "r"));
  if (!state_->gzip) throw std::bad_alloc();
  ::gzbuffer(state_->gzip.get(), state_->buffer.size() / 2);
  archive* others = state_->others.get();
  for (const auto support :
       {::archive_read_support_filter_lz4, ::archive_read_support_filter_zstd, ::archive_read_support_filter_xz,
        ::archive_read_support_filter_bzip2, ::archive_read_support_format_raw, ::archive_read_support_format_empty}) {
    support(others);
  }
  archive_entry* header = nullptr;
  state_->ended = !state_->has_more(::archive_read_open(others, state_.get(), nullptr, State::read_gzip, nullptr)) ||
                  !state_->has_more(::archive_read_next_header(others, &header));
}

Unpacker::~Unpacker() = default;

std::string_view Unpacker::next() {
  const void* bytes = nullptr;
  size_t size = 0;
  la_int64_t offset = 0;
  state_->ended =
      state_->ended || !state_->has_more(::archive_read_data_block(state_->others.get(), &bytes, &size, &offset));
  if (state_->ended) return {};
  const std::string_view piece(static_cast<const char*>(bytes), size);
  state_->hash.add(piece);
  return piece;
}

std::string Unpacker::digest() { return state_->hash.finish(); }

std::string sha256_of(std::string_view bytes) {
  Sha256 hash;
  hash.add(bytes);
  return hash.finish();
}

}  // namespace berth
