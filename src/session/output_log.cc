#include "session/output_log.h"

#include <algorithm>

namespace berth {

std::span<char> OutputLog::prepare(size_t most) {
  const size_t offset = (bounds_.end + FrameHeader::size) % ring_.size();
  const size_t length = std::min({most, ring_.size() - offset, ring_.size() - FrameHeader::size});
  make_room(length);
  return ring_.subspan(offset, length);
}

void OutputLog::commit(FrameType type, size_t length) {
  const auto header = FrameHeader{type, length}.encode();
  store(bounds_.end, {header.data(), header.size()});
  bounds_.end += header.size() + length;
}

void OutputLog::append(FrameType type, std::string_view payload) {
  make_room(payload.size());
  store(bounds_.end + FrameHeader::size, payload);
  commit(type, payload.size());
}

std::string_view OutputLog::view(Position from, Position to) const {
  const size_t offset = from % ring_.size();
  return {&ring_[offset], std::min<size_t>(to - from, ring_.size() - offset)};
}

std::string OutputLog::copy(Position from, Position to) const {
  std::string bytes(view(from, to));
  bytes += view(from + bytes.size(), to);
  return bytes;
}

Position OutputLog::last_boundary(Position from, Position limit) const {
  while (from < bounds_.end) {
    const Position next = frame_end(from);
    if (next > limit) break;
    from = next;
  }
  return from;
}

Position OutputLog::frame_end(Position start) const {
  const Position payload = start + FrameHeader::size;
  return payload + FrameHeader::decode(copy(start, payload)).length;
}

void OutputLog::make_room(size_t length) {
  while (bounds_.end + FrameHeader::size + length - bounds_.begin > ring_.size()) {
    bounds_.begin = frame_end(bounds_.begin);
  }
}

void OutputLog::store(Position at, std::string_view bytes) {
  const size_t offset = at % ring_.size();
  bytes.remove_prefix(bytes.copy(&ring_[offset], ring_.size() - offset));
  bytes.copy(ring_.data(), bytes.size());
}

}  // namespace berth
