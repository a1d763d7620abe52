#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

#include "session/command.h"

// The framing of the session protocol, which docs/session-protocol.md describes. A session's log holds the same
// frames, so that serving a reader is copying bytes.
namespace berth {

enum class FrameType : std::uint8_t {
  // From the client.
  open = 0x01,
  output_ack = 0x02,
  release = 0x03,

  // From the client, and numbered.
  input = 0x20,
  input_end = 0x21,
  signal = 0x22,
  resize = 0x23,
  stop = 0x24,
  detach = 0x25,

  // From the agent.
  attached = 0x40,
  refused = 0x41,
  input_ack = 0x42,
  gap = 0x43,
  ended = 0x44,
  paint = 0x45,
  keyframe = 0x46,
  readers = 0x47,

  // From the agent, and part of the log.
  out = 0x80,
  err = 0x81,
  resized = 0x82,
  text = 0x83,
  time = 0x84,
};

constexpr bool is_input(FrameType type) { return type >= FrameType::input && type < FrameType::attached; }
constexpr bool is_logged(FrameType type) { return type >= FrameType::out; }

// The most bytes of input or output in one frame.
inline constexpr size_t largest_chunk = size_t{256} << 10;

// The largest payload of any frame: room for a command line of the kernel's largest size, as JSON.
inline constexpr size_t largest_payload = size_t{8} << 20;

// How far the agent may run ahead of what a reader has acknowledged.
inline constexpr size_t output_window = size_t{2} << 20;

// A terminal runs less far ahead, since all that is on its way must be drawn before Ctrl-C shows.
inline constexpr size_t terminal_output_window = size_t{64} << 10;

// How much stdin may be on its way or waiting in the agent.
inline constexpr size_t input_window = size_t{1} << 20;

// The controller of a terminal sends a frame at least this often, and after `lease_patience` without one, another
// client may have the lease.
inline constexpr std::chrono::seconds heartbeat_interval{5};
inline constexpr std::chrono::seconds lease_patience{15};

struct FrameHeader {
  static constexpr size_t size = 4;

  static FrameHeader decode(std::string_view bytes);
  [[nodiscard]] std::array<char, size> encode() const;

  FrameType type;
  size_t length;
};

std::string encode_frame(FrameType type, std::string_view payload = {});

// The payloads that are not bytes or JSON. Decoding fails if the length is wrong.
std::string encode_number(std::uint64_t number);
std::uint64_t decode_number(std::string_view payload);

std::string encode_size(TerminalSize size);
TerminalSize decode_size(std::string_view payload);

struct InputAck {
  std::uint64_t frames_taken = 0;
  std::uint64_t bytes_waiting = 0;  // Stdin that the agent holds and the command has not read yet.
  bool operator==(const InputAck&) const = default;
};

std::string encode_input_ack(InputAck ack);
InputAck decode_input_ack(std::string_view payload);

}  // namespace berth
