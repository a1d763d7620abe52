#include "agent/session_output.h"

#include <fcntl.h>

#include <algorithm>
#include <array>

#include "base/log.h"

namespace berth {
namespace {

// Streams that stay open after the command has ended are read until they fall quiet, so that `cmd > >(tee)` loses
// nothing, but not for as long as a server in the background may print.
constexpr Duration quiet = std::chrono::milliseconds(100);
constexpr Duration longest_linger = std::chrono::seconds(2);

constexpr size_t smallest_read = 4096;
constexpr size_t busy_read = 256;
// How long one terminal may be drawn before others have their turn, give or take one read.
constexpr Duration longest_turn = std::chrono::milliseconds(2);

}  // namespace

bool SessionOutput::paced() const { return !record_.command.detached && record_.stop.cause != StopCause::abandoned; }

size_t SessionOutput::window() const { return record_.command.terminal ? terminal_output_window : output_window; }

OutputLog SessionOutput::log() { return {storage_ ? storage_->bytes() : std::span<char>(), record_.log}; }

size_t SessionOutput::memory_held() const { return storage_ ? std::min<size_t>(record_.log.end, capacity_) : 0; }

void SessionOutput::drop() {
  record_.log.begin = record_.log.end;
  storage_.reset();
}

size_t SessionOutput::room() const {
  Position limit = paced() ? record_.controller.acknowledged + window() : from_now;
  for (const Position* archived : archivers_) limit = std::min(limit, *archived + (capacity_ / 4));
  return std::min<Position>(largest_chunk, limit - std::min(limit, record_.log.end + FrameHeader::size));
}

void SessionOutput::append(FrameType type, std::string_view payload) {
  // A flood of resizes must not push out output that the controller has yet to see.
  const size_t unread = record_.log.end - record_.controller.acknowledged;
  if (paced() && unread + FrameHeader::size + payload.size() > output_window) return;
  if (!storage_) storage_.emplace(capacity_);
  log().append(type, payload);
  if (screen_ != nullptr && type == FrameType::out) screen_->show(payload);
  changed_.notify_all();
}

void SessionOutput::append_text(std::string_view text) {
  for (size_t at = 0; at < text.size(); at += largest_chunk) append(FrameType::text, text.substr(at, largest_chunk));
}

// For playing back what is archived.
void SessionOutput::note_time() {
  constexpr std::int64_t resolution_ms = 10;
  if ((!record_.command.terminal && !record_.command.detached) || unix_ms() < noted_ms_ + resolution_ms) return;
  noted_ms_ = unix_ms();
  append(FrameType::time, encode_number(noted_ms_));
}

void SessionOutput::acknowledge(Position position) {
  record_.controller.acknowledged = std::clamp(position, record_.controller.acknowledged, record_.log.end);
  room_freed_.notify_all();
}

ssize_t SessionOutput::read_into_log(FrameType type, int source, size_t most) {
  if (!storage_) {
    // Many commands print nothing, and never need a log.
    std::array<char, smallest_read> first;
    const ssize_t size = ::read(source, first.data(), std::min(most, first.size()));
    if (size > 0) append(type, {first.data(), static_cast<size_t>(size)});
    return size;
  }
  const std::span<char> space = log().prepare(most);
  const ssize_t size = ::read(source, space.data(), space.size());
  if (size > 0) {
    log().commit(type, size);
    if (screen_ != nullptr) screen_->show({space.data(), static_cast<size_t>(size)});
    changed_.notify_all();
  }
  return size;
}

Task<> SessionOutput::log_from(FrameType type, Descriptor& source) {
  bool enlarged = false;
  Time turn_ends;
  for (size_t reserve = most_left_behind; reserve > FrameHeader::size;) {
    // A terminal gives 4 KiB at a time, and a trip through the loop for each would cost more than drawing it.
    if (!last_call_ && Clock::now() >= turn_ends) {
      co_await source.maybe_readable();
      turn_ends = after(longest_turn);
    }
    while (!command_ended_ && room() < smallest_read) co_await room_freed_.wait();
    note_time();
    // The rest may go beyond the window, so that the outcome never waits for a reader.
    const bool from_reserve = command_ended_ && (last_call_ || room() < smallest_read);
    const size_t most =
        from_reserve ? std::min(largest_chunk, reserve - FrameHeader::size) : std::max<size_t>(room(), 1);
    const ssize_t size = read_into_log(type, source.get(), most);
    if (size == 0 || (size < 0 && (errno != EAGAIN || last_call_))) co_return;
    if (screen_ == nullptr || std::cmp_less(size, busy_read)) turn_ends = {};
    if (from_reserve && size > 0) reserve -= FrameHeader::size + size;
    if (std::cmp_greater_equal(size, usual_pipe_size) && !std::exchange(enlarged, true)) enlarge_pipe(source.get());
  }
  cut_ = true;
}

Task<> SessionOutput::pump(FrameType type, Descriptor source) {
  const auto listed = sources_.insert(sources_.end(), &source);
  try {
    co_await log_from(type, source);
  } catch (const std::exception& error) {
    // With nowhere to put its output, the command had better meet a broken pipe than seem to succeed.
    log::error("cannot log a command's output", {{"error", error.what()}});
    source.close();
  }
  sources_.erase(listed);
  --logging_;
  pump_done_.notify_all();
  if (!command_ended_) co_return;

  // A background job may write on, and must neither block nor meet a broken pipe.
  std::string discarded(usual_pipe_size, '\0');
  while (co_await source.read_some(discarded) != 0) continue;
}

Task<> SessionOutput::complete(std::function<Task<bool>()> more_is_coming) {
  command_ended_ = true;
  room_freed_.notify_all();
  for (const Time deadline = after(longest_linger); logging_ > 0 && !cut_;) {
    const Position before = record_.log.end;
    if (co_await pump_done_.wait(after(quiet))) continue;
    if (!co_await more_is_coming() && record_.log.end == before) break;
    cut_ |= Clock::now() >= deadline;
  }
  last_call_ = true;
  for (Descriptor* source : sources_) source->interrupt_read();
  while (logging_ > 0) co_await pump_done_.wait();
}

}  // namespace berth
