#include "protocol/terminal_messages.h"

#include "base/units.h"
#include "protocol/codec.h"

namespace berth {

namespace terminal {
BOOST_DESCRIBE_STRUCT(Point, (), (row, col))
}

BERTH_MESSAGE(Snapshot, session_id, rows, cols, text, cursor, scrollback_tail, prompt_detected, prompt_text, confidence,
              input_seq, version, alternate_screen, title, attention_seq, notification, exit_code, ansi)
BOOST_DESCRIBE_STRUCT(Keystrokes, (), (text, paste, key))
BOOST_DESCRIBE_STRUCT(Condition, (), (text, regex, gone, idle_ms, input, exit, changed_since))
BERTH_MESSAGE(DriveRequest, write, if_input_seq, wait_lease_ms, until, timeout_ms)
BERTH_MESSAGE(ScreenText, position, ended, text)
BERTH_MESSAGE(DriveReply, met, screen)

void validate(const DriveRequest& request) {
  for (const std::int64_t ms : {request.wait_lease_ms, request.until.idle_ms, request.timeout_ms}) {
    if (ms < 0 || ms > longest_duration.count()) fail(Fault::invalid, "a time is between zero and ten years");
  }
  for (const auto& [text, paste, key] : request.write) {
    if (std::ranges::count(std::array{text.has_value(), paste.has_value(), key.has_value()}, true) != 1) {
      fail(Fault::invalid, "each write has one of text, paste and key");
    }
  }
}

}  // namespace berth
