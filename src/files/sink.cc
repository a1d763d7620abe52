#include "files/sink.h"

#include <fcntl.h>

#include <algorithm>

namespace berth::files {

void TreeSink::write_from(int pipe, size_t size) {
  for (std::array<char, size_t{128} << 10> piece; size > 0;) {
    const size_t got = check(::read(pipe, piece.data(), std::min(size, piece.size())), "cannot read a pipe");
    write({piece.data(), got});
    size -= got;
  }
}

void TreeSink::write_hole(std::uint64_t size) {
  const std::string zeros(std::min<std::uint64_t>(size, usual_pipe_size), '\0');
  for (; size > 0; size -= std::min(size, zeros.size())) write(std::string_view(zeros).substr(0, size));
}

ssize_t Splicer::move(int source, std::uint64_t most, TreeSink& sink) {
  if (!pipe_) enlarge_pipe(pipe_.emplace(make_pipe()).write.get());
  ssize_t size = 0;
  do {
    size = ::splice(source, nullptr, pipe_->write.get(), nullptr, std::min(most, bulk_pipe_size), 0);
  } while (size < 0 && errno == EINTR);
  if (size > 0) sink.write_from(pipe_->read.get(), size);
  return size;
}

int drain_pipe(int pipe, int target, size_t& size) {
  while (size > 0) {
    const ssize_t moved = ::splice(pipe, nullptr, target, nullptr, size, 0);
    if (moved < 0 && errno != EINTR) return errno;
    size -= std::max<ssize_t>(moved, 0);
  }
  return 0;
}

}  // namespace berth::files
