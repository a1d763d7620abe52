#include "session/frame.h"

#include <boost/endian/conversion.hpp>

#include <array>

#include "base/error.h"

namespace berth {
namespace {

namespace endian = boost::endian;

const unsigned char* bytes_of(std::string_view payload, size_t expected) {
  if (payload.size() != expected) {
    fail(Fault::invalid, "a session frame has {} bytes where {} belong", payload.size(), expected);
  }
  return reinterpret_cast<const unsigned char*>(payload.data());
}

unsigned char* bytes_of(char* storage) { return reinterpret_cast<unsigned char*>(storage); }

}  // namespace

FrameHeader FrameHeader::decode(std::string_view bytes) {
  const unsigned char* raw = bytes_of(bytes.substr(0, size), size);
  return {static_cast<FrameType>(raw[0]), endian::load_big_u24(raw + 1)};
}

std::array<char, FrameHeader::size> FrameHeader::encode() const {
  std::array<char, size> bytes{static_cast<char>(type)};
  endian::store_big_u24(bytes_of(&bytes[1]), length);
  return bytes;
}

std::string encode_frame(FrameType type, std::string_view payload) {
  if (payload.size() > largest_payload) {
    fail(Fault::too_large, "a session frame is limited to {} bytes", largest_payload);
  }
  const auto header = FrameHeader{type, payload.size()}.encode();
  std::string frame;
  frame.reserve(header.size() + payload.size());
  frame.append(header.data(), header.size()).append(payload);
  return frame;
}

std::string encode_number(std::uint64_t number) {
  std::string payload(8, '\0');
  endian::store_big_u64(bytes_of(payload.data()), number);
  return payload;
}

std::uint64_t decode_number(std::string_view payload) { return endian::load_big_u64(bytes_of(payload, 8)); }

std::string encode_size(TerminalSize size) {
  std::string payload(4, '\0');
  endian::store_big_u16(bytes_of(payload.data()), size.cols);
  endian::store_big_u16(bytes_of(&payload[2]), size.rows);
  return payload;
}

TerminalSize decode_size(std::string_view payload) {
  const unsigned char* raw = bytes_of(payload, 4);
  return {endian::load_big_u16(raw), endian::load_big_u16(raw + 2)};
}

std::string encode_input_ack(InputAck ack) {
  return encode_number(ack.frames_taken) + encode_number(ack.bytes_waiting);
}

InputAck decode_input_ack(std::string_view payload) {
  const unsigned char* raw = bytes_of(payload, 16);
  return {endian::load_big_u64(raw), endian::load_big_u64(raw + 8)};
}

}  // namespace berth
