#include "daemon/transcript/archive.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <zstd.h>

#include <algorithm>
#include <array>
#include <boost/endian/arithmetic.hpp>
#include <filesystem>

#include "base/error.h"
#include "base/fd.h"

namespace berth {
namespace {

using boost::endian::big_uint64_t;

// On disk, before the two compressed parts.
struct BlockHeader {
  big_uint64_t begin_known;  // 0 if the block follows a gap, 1 if it is the session's first, else 2.
  big_uint64_t end;
  big_uint64_t ts;
  big_uint64_t lines_before;
  big_uint64_t lines;
  big_uint64_t text_size;
  big_uint64_t frames_size;
};

constexpr size_t largest_part = size_t{32} << 20;

std::string compress(std::string_view bytes) {
  constexpr int level = -2;  // A flood waits for this, and level 1 would take as long as the terminal does.
  std::string packed(::ZSTD_compressBound(bytes.size()), '\0');
  const size_t size = ::ZSTD_compress(packed.data(), packed.size(), bytes.data(), bytes.size(), level);
  if (::ZSTD_isError(size) != 0) fail(Fault::failed, "cannot compress a transcript: {}", ::ZSTD_getErrorName(size));
  packed.resize(size);
  return packed;
}

void decompress(std::string_view packed, std::string& bytes) {
  const auto size = ::ZSTD_getFrameContentSize(packed.data(), packed.size());
  if (size <= largest_part) bytes.resize(size);
  if (size > largest_part || ::ZSTD_decompress(bytes.data(), bytes.size(), packed.data(), packed.size()) != size) {
    fail(Fault::failed, "the transcript is damaged");
  }
}

// Visits each whole block with the offset of its text, and gives the offset after the last that was visited.
off_t walk(const Fd& file, const std::function<bool(const BlockHeader&, off_t)>& visit) {
  struct stat status{};
  if (::fstat(file.get(), &status) < 0) return 0;
  off_t offset = 0;
  for (BlockHeader header{}; ::pread(file.get(), &header, sizeof header, offset) == sizeof header;) {
    if (header.text_size == 0 || header.text_size > largest_part || header.frames_size > largest_part) break;
    const auto next = static_cast<off_t>(offset + sizeof header + header.text_size + header.frames_size);
    if (next > status.st_size || !visit(header, static_cast<off_t>(offset + sizeof header))) break;
    offset = next;
  }
  return offset;
}

// One that cannot be opened must not pass for an empty one, or its blocks would be added a second time.
Fd open_if_there(const std::string& path) {
  const int file = ::open(path.c_str(), O_RDWR | O_CLOEXEC);
  return file < 0 && errno == ENOENT ? Fd() : Fd(check(file, "cannot open {}", path));
}

}  // namespace

Archive::End Archive::recover() const {
  End end;
  for (const std::string& path : {older_, newer_}) {
    const Fd file = open_if_there(path);
    const off_t whole = walk(file, [&](const BlockHeader& header, off_t) {
      end = {header.end, header.lines_before + header.lines};
      return true;
    });
    if (file) check(::ftruncate(file.get(), whole), "cannot repair {}", path);
  }
  return end;
}

std::uint64_t Archive::append(const Block& block) const {
  const std::string text = compress(block.text);
  const std::string frames = compress(block.frames);
  const BlockHeader header{.begin_known = block.follows_gap ? 0 : (size() == 0 ? 1 : 2),
                           .end = block.end,
                           .ts = static_cast<std::uint64_t>(block.ts),
                           .lines_before = block.lines_before,
                           .lines = static_cast<std::uint64_t>(std::ranges::count(block.text, '\n')),
                           .text_size = text.size(),
                           .frames_size = frames.size()};
  const std::string bytes = std::string(reinterpret_cast<const char*>(&header), sizeof header) + text + frames;
  std::error_code missing;
  const std::uint64_t held = std::filesystem::file_size(newer_, missing);
  if (!missing && held > 0 && held + bytes.size() > largest_ / 2) std::filesystem::rename(newer_, older_);
  if (const int cause = write_all(open_file(newer_, O_WRONLY | O_CREAT | O_APPEND).get(), bytes)) {
    fail(Fault::failed, "cannot write {}: {}", newer_, describe_errno(cause));
  }
  return header.lines;
}

void Archive::read(Part part, Position after, const std::function<bool(const Block&)>& visit) const {
  // If the newer becomes the older between these two, its blocks come twice, and are known by their ends.
  const Fd newer = open_if_there(newer_);
  const Fd older = open_if_there(older_);
  Block block;
  std::string packed;
  bool goes_on = true;
  bool is_first = true;
  for (const Fd* file : {&older, &newer}) {
    walk(*file, [&](const BlockHeader& header, off_t offset) {
      const bool lacks_start = std::exchange(is_first, false) && header.begin_known != 1;
      if (!goes_on || header.end <= after) return goes_on;
      packed.resize(part == Part::text ? header.text_size : header.frames_size);
      check(::pread(file->get(), packed.data(), packed.size(), offset + (part == Part::text ? 0 : +header.text_size)),
            "cannot read a transcript");
      decompress(packed, part == Part::text ? block.text : block.frames);
      block.end = after = header.end;
      block.ts = static_cast<std::int64_t>(header.ts);
      block.lines_before = header.lines_before;
      block.follows_gap = lacks_start || header.begin_known == 0;
      return goes_on = visit(block);
    });
  }
}

std::uint64_t Archive::size() const {
  std::uint64_t total = 0;
  for (const std::string& path : {older_, newer_}) {
    if (struct stat status{}; ::stat(path.c_str(), &status) == 0) total += status.st_blocks * 512;
  }
  return total;
}

void Archive::copy_to(const Archive& other) const {
  for (const auto part : {&Archive::older_, &Archive::newer_}) {
    if (std::filesystem::exists(this->*part)) std::filesystem::copy_file(this->*part, other.*part);
  }
}

void Archive::remove() const {
  for (const std::string& path : {older_, newer_}) ::unlink(path.c_str());
}

}  // namespace berth
