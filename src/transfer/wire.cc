#include "transfer/wire.h"

#include <fcntl.h>
#include <sys/socket.h>

#include <cstring>

#include "files/packing.h"
#include "net/stream.h"
#include "session/frame.h"

namespace berth {
namespace {

constexpr size_t bulk_size = size_t{128} << 10;

}  // namespace

Wire::Wire(Fd socket, std::string peer) : socket_(std::move(socket)), peer_(std::move(peer)) {
  const timeval limit{.tv_sec = patience.count() / 1000};
  check(::fcntl(socket_.get(), F_SETFL, 0), "cannot use the connection to {}", peer_);
  for (const int option : {SO_RCVTIMEO, SO_SNDTIMEO})
    ::setsockopt(socket_.get(), SOL_SOCKET, option, &limit, sizeof limit);
  enlarge_unix_socket(socket_.get());
}

void Wire::fail_as_broken(int cause) {
  if (cause == EAGAIN) fail(Fault::timed_out, "{} did not answer for {}", peer_, format_duration(patience));
  fail(Fault::disconnected, "the connection to {} was lost", peer_);
}

void Wire::fail_as_interrupted(int cause) {
  unsent_.clear();
  if (cause == EAGAIN) fail_as_broken(cause);
  next();
  fail(Fault::failed, "{} spoke out of turn", peer_);
}

void Wire::flush() {
  if (unsent_.empty()) return;
  if (begin_ < end_ || wait_until_readable(socket_.get(), Clock::now())) fail_as_interrupted(0);
  for (std::string_view rest = unsent_; !rest.empty();) {
    const ssize_t sent = ::send(socket_.get(), rest.data(), rest.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno != EINTR) fail_as_interrupted(errno);
    rest.remove_prefix(std::max<ssize_t>(sent, 0));
  }
  unsent_.clear();
}

void Wire::put(FilePart part, std::string_view payload) {
  unsent_.append(file_frame_header(part, payload.size())).append(payload);
  if (unsent_.size() >= bulk_size) flush();
}

void Wire::put_data(std::string_view bytes) {
  for (size_t at = 0; at < bytes.size(); at += bulk_size) put(FilePart::data, bytes.substr(at, bulk_size));
}

void Wire::put_data_from(int pipe, size_t size) {
  unsent_ += file_frame_header(FilePart::data, size);
  flush();
  if (const int cause = files::drain_pipe(pipe, socket_.get(), size)) fail_as_interrupted(cause);
}

void Wire::put_whole(std::string_view bytes) {
  put_data(bytes);
  put(FilePart::done);
  flush();
}

void Wire::end_with(std::string_view failure) noexcept {
  unsent_.append(file_frame_header(FilePart::failure, failure.size())).append(failure);
  ::send(socket_.get(), unsent_.data(), unsent_.size(), MSG_NOSIGNAL);
}

bool Wire::has_more() {
  char byte = 0;
  return begin_ < end_ || (wait_until_readable(socket_.get(), never) && ::recv(socket_.get(), &byte, 1, MSG_PEEK) > 0);
}

std::string_view Wire::take(size_t length) {
  if (end_ - begin_ < length) {
    std::memmove(received_.data(), &received_[begin_], end_ - begin_);
    end_ -= std::exchange(begin_, 0);
    // It grows only for a stream that fills it, since most requests are over in a millisecond.
    received_.resize(std::max({length, received_.size(), size_t{4096}}));
  }
  while (end_ - begin_ < length) {
    const ssize_t size = ::read(socket_.get(), &received_[end_], (in_bulk_ ? length : received_.size()) - end_);
    if (size == 0 || (size < 0 && errno != EINTR)) fail_as_broken(size == 0 ? 0 : errno);
    end_ += std::max<ssize_t>(size, 0);
    if (end_ == received_.size() && end_ < 2 * bulk_size) received_.resize(end_ * 4);
  }
  begin_ += length;
  return std::string_view(received_).substr(begin_ - length, length);
}

Wire::Header Wire::next() {
  flush();
  const FrameHeader header = FrameHeader::decode(take(FrameHeader::size));
  const auto part = static_cast<FilePart>(header.type);
  if (header.length > largest_file_frame) fail(Fault::failed, "{} sent a frame that is too large", peer_);
  in_bulk_ = false;
  if (part == FilePart::failure) fail_as_told(take(header.length));
  return {part, header.length};
}

void Wire::pass_data(size_t length, files::TreeSink& sink) {
  if (length <= bulk_size) return sink.write(take(length));
  const std::string_view buffered = take(std::min(length, end_ - begin_));
  if (!buffered.empty()) sink.write(buffered);
  for (length -= buffered.size(); length > 0;) {
    const ssize_t moved = splicer_.move(socket_.get(), length, sink);
    if (moved <= 0) fail_as_broken(moved == 0 ? 0 : errno);
    length -= moved;
  }
  in_bulk_ = true;
}

std::string_view Wire::take_data() {
  const Header header = next();
  if (header.part != (header.length > 0 ? FilePart::data : FilePart::done)) {
    fail(Fault::failed, "{} sent a frame out of place", peer_);
  }
  return take(header.length);
}

std::string Wire::take_whole(size_t limit) {
  std::string whole;
  for (std::string_view piece = take_data(); !piece.empty(); piece = take_data()) {
    if (whole.size() + piece.size() > limit)
      fail(Fault::too_large, "{} sent more than the limit of {} bytes", peer_, limit);
    whole += piece;
  }
  return whole;
}

void WireSink::begin(const files::Entry& entry) { wire_.put(FilePart::entry, files::pack(entry)); }
void WireSink::write_hole(std::uint64_t size) { wire_.put(FilePart::hole, files::pack(size)); }
void WireSink::report(files::Problem problem) { wire_.put(FilePart::problem, files::pack(problem)); }
void WireSink::expect(std::uint64_t bytes) { wire_.put(FilePart::total, files::pack(bytes)); }

files::Receipt WireSink::finish() {
  wire_.put(FilePart::done);
  return files::unpack<files::Receipt>(wire_.take_whole(files::largest_packed));
}

void receive_tree(Wire& wire, files::TreeSink& sink) {
  using files::unpack;
  while (true) {
    const auto [part, length] = wire.next();
    const std::string_view payload = wire.take(part == FilePart::data ? 0 : length);
    switch (part) {
      case FilePart::entry: sink.begin(unpack<files::Entry>(payload)); break;
      case FilePart::data: wire.pass_data(length, sink); break;
      case FilePart::hole: sink.write_hole(unpack<std::uint64_t>(payload)); break;
      case FilePart::commit: sink.commit(); break;
      case FilePart::problem: sink.report(unpack<files::Problem>(payload)); break;
      case FilePart::total: sink.expect(unpack<std::uint64_t>(payload)); break;
      case FilePart::done: return;
      default: fail(Fault::failed, "a tree holds a frame that is out of place");
    }
  }
}

}  // namespace berth
