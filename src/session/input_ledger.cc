#include "session/input_ledger.h"

#include <algorithm>

#include "base/error.h"

namespace berth {

void InputLedger::add(FrameType type, std::string_view payload) {
  kept_bytes_ += kept_.emplace_back(std::make_shared<std::string>(encode_frame(type, payload)))->size();
}

size_t InputLedger::room() const {
  const size_t used = kept_bytes_ + std::min<std::uint64_t>(agent_.bytes_waiting, input_window);
  return input_window - std::min(used, input_window);
}

std::shared_ptr<const std::string> InputLedger::take_unsent() { return kept_.at(sent_++); }

void InputLedger::acknowledge(InputAck ack) {
  if (ack.frames_taken < frames_taken() || ack.frames_taken > frames_added()) {
    fail(Fault::failed, "the agent acknowledged input that was not sent");
  }
  // After a resume the agent may have more than was sent on this connection. Frames are numbered by their order on
  // it, so those stay until they have been sent again.
  const size_t taken = std::min<size_t>(ack.frames_taken - frames_taken(), sent_);
  for (size_t count = 0; count < taken; ++count) {
    kept_bytes_ -= kept_.front()->size();
    kept_.pop_front();
  }
  sent_ -= taken;
  agent_ = {agent_.frames_taken + taken, ack.bytes_waiting};
}

std::uint64_t InputLedger::rewind() {
  sent_ = 0;
  return frames_taken();
}

}  // namespace berth
