#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "protocol/json.h"
#include "session/command.h"
#include "session/wait.h"

namespace berth {

struct Snapshot {
  static constexpr int tail_rows = 50;

  std::string session_id;  // Added by the daemon.
  int rows = 0;
  int cols = 0;
  std::string text;
  terminal::Point cursor;
  std::string scrollback_tail;
  bool prompt_detected = false;
  OrNull<std::string> prompt_text;
  double confidence = 0;
  std::uint64_t input_seq = 0;
  std::uint64_t version = 0;
  bool alternate_screen = false;
  std::optional<std::string> title;
  std::uint64_t attention_seq = 0;  // The count of bells and notifications.
  std::optional<std::string> notification;
  std::optional<int> exit_code;
  std::optional<std::string> ansi;  // If it was asked for.
};

// The text that is still on a screen, and so is not yet in the log that ends at that position.
struct ScreenText {
  std::uint64_t position = 0;
  bool ended = false;
  std::string text;
};

// One of the three.
struct Keystrokes {
  std::optional<std::string> text;
  std::optional<std::string> paste;
  std::optional<std::string> key;
};

// Writes, and then waits, in one step. Either half may be empty.
struct DriveRequest {
  static constexpr size_t largest = size_t{8} << 20;

  std::vector<Keystrokes> write;
  std::optional<std::uint64_t> if_input_seq;
  std::int64_t wait_lease_ms = 0;
  Condition until;
  std::int64_t timeout_ms = 30'000;
};

// Fails, naming what is wrong.
void validate(const DriveRequest& request);

struct DriveReply {
  bool met = false;
  Snapshot screen;
};

}  // namespace berth
