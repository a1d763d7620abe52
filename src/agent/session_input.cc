#include "agent/session_input.h"

#include "base/error.h"

namespace berth {

void SessionInput::add(std::string_view bytes) {
  if (closed_ || record_.input.ended || bytes.empty()) return;
  // A terminal's answers, and what an earlier controller left, are not counted by the sender.
  if (record_.input.bytes.size() + bytes.size() > input_window * (record_.command.terminal ? 3 : 1)) {
    fail(Fault::too_large, "at most {} bytes of input may wait for the command", input_window);
  }
  mid_line_ = !bytes.ends_with('\n') && !bytes.ends_with('\r');
  if (target_ && record_.input.bytes.empty()) {
    if (bytes.size() > usual_pipe_size / 2 && !std::exchange(enlarged_, true)) enlarge_pipe(target_->get());
    bytes.remove_prefix(std::max<ssize_t>(::write(target_->get(), bytes.data(), bytes.size()), 0));
    if (bytes.empty()) return;
  }
  record_.input.bytes += bytes;
  arrived_.notify_all();
}

void SessionInput::add_reply(std::string_view bytes) {
  if (record_.input.bytes.size() < input_window) add(bytes);
}

void SessionInput::end() {
  if (closed_) return;
  record_.input.ended = !record_.command.terminal;
  // A terminal cannot be half closed. Ctrl-D means the end only at the start of a line.
  if (record_.command.terminal) record_.input.bytes += mid_line_ ? "\x04\x04" : "\x04";
  arrived_.notify_all();
}

Task<> SessionInput::feed(Descriptor target) {
  Descriptor& stream = target_.emplace(std::move(target));
  std::string& waiting = record_.input.bytes;
  while (!closed_) {
    if (waiting.empty()) {
      if (record_.input.ended) break;
      co_await arrived_.wait();
    } else if (const ssize_t written = ::write(stream.get(), waiting.data(), waiting.size()); written > 0) {
      waiting.erase(0, written);
      changed_.notify_all();
    } else if (errno != EAGAIN || !co_await stream.maybe_writable()) {
      break;
    }
  }
  close();
}

void SessionInput::close() {
  closed_ = true;
  if (target_) target_->close();
  std::string().swap(record_.input.bytes);
  arrived_.notify_all();
  changed_.notify_all();
}

int SessionInput::terminal() const { return record_.command.terminal && target_ ? target_->get() : -1; }

}  // namespace berth
