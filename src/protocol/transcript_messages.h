#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "protocol/json.h"
#include "protocol/session_messages.h"

namespace berth {

struct TranscriptQuery {
  static constexpr size_t most_items = 10'000;

  std::string text;  // If empty, every line matches.
  bool regex = false;
  bool ignore_case = false;
  size_t context = 0;
  size_t limit = 100;  // Of matching lines.
  std::uint64_t from_seq = 0;
  std::uint64_t to_seq = UINT64_MAX;
};

struct TranscriptItem {
  std::uint64_t seq = 0;  // The number of the line, from 1.
  std::int64_t ts = 0;
  std::string text;
  bool match = true;  // Otherwise it is context.
};

struct TranscriptReply {
  std::string session_id;
  std::vector<TranscriptItem> items;
  bool more = false;
  bool incomplete = false;  // Some of the output was not kept.
};

// What is stored beside a transcript.
struct TranscriptRecord {
  static constexpr int current_version = 1;

  int version = current_version;
  std::string sandbox_id;
  std::string sandbox_name;
  SessionInfo session;
  std::int64_t orphaned_at = 0;  // When its sandbox was found to be gone.
  bool closed = false;           // Nothing more will be added.
};

// A line of the event stream.
struct Event {
  std::string type;
  std::int64_t ts = 0;
  std::optional<std::string> sandbox;
  std::optional<std::string> instance_id;
  std::optional<std::string> session_id;
  std::optional<std::string> text;
  std::optional<int> exit_code;
};

}  // namespace berth
