#include "daemon/transcript/transcript.h"

#include <filesystem>

#include "base/file.h"
#include "daemon/transcript/search.h"

namespace berth {
namespace {

using namespace std::chrono_literals;

// What a killed daemon had not stored is still in the agent's log.
constexpr Duration flush_interval = 1s;
constexpr size_t block_size = size_t{1} << 20;

}  // namespace

Task<> Transcript::update(std::function<void(TranscriptRecord&)> change) {
  change(record_);
  const auto turn = co_await writes_.take();
  if (removed_) co_return;
  co_await loop_.offload([this, json = to_json(record_)] {
    write_file(stem_ + ".new", json, 0600);
    std::filesystem::rename(stem_ + ".new", stem_ + ".json");
  });
}

Task<Position> Transcript::begin_following() {
  followed_ = true;
  const Archive::End end = co_await loop_.offload([this] { return archive_.recover(); });
  torn_ = false;
  lines_ = end.lines;
  pending_ = {.end = end.position};
  co_return stored_ = end.position;
}

void Transcript::give_up() {
  followed_ = false;
  agent_ = nullptr;
  advanced_.notify_all();
}

Task<> Transcript::wait_for_reader() {
  while (followed_ && agent_ == nullptr && co_await advanced_.wait(after(10s))) continue;
}

Task<bool> Transcript::back_off() {
  if (std::exchange(backs_off_, true)) co_return false;
  co_await sleep_for(std::min<Duration>(10s, 100ms * (1 << std::min(failures_++, 10))));
  backs_off_ = false;
  co_return !removed_;
}

void Transcript::add(Frame frame) {
  if (pending_.ts == 0) pending_.ts = unix_ms();
  pending_.end += frame.whole.size();
  const bool is_output = frame.type == FrameType::out || frame.type == FrameType::err;
  if (frame.type == FrameType::text || (is_output && !record_.session.terminal)) pending_.text += frame.payload;
  if (frame.type != FrameType::text) pending_.frames += frame.whole;
}

Task<> Transcript::flush() {
  const auto turn = co_await writes_.take();
  if (removed_ || torn_ || pending_.end == stored_) co_return;
  torn_ = true;
  Block block = std::exchange(pending_, {.end = pending_.end});
  block.lines_before = lines_;
  lines_ += co_await loop_.offload([&] { return archive_.append(block); });
  stored_ = block.end;
  torn_ = false;
  failures_ = 0;
}

Task<> Transcript::flush_or_fail() {
  co_await flush();
  if (torn_) fail(Fault::failed, "an earlier write to {} failed", stem_);
}

Task<> Transcript::follow(Connection& agent, std::function<bool()> may_come_back) {
  agent_ = &agent;
  advanced_.notify_all();
  std::optional<Outcome> outcome;
  for (Time due = never; !outcome && !removed_ && !record_.closed;) {
    const auto frame = co_await read_frame(agent, due);
    const bool advances = frame && (is_logged(frame->type) || frame->type == FrameType::gap);
    while (advances && pending_.end >= stop_at_) co_await stop_moved_.wait();
    if (record_.closed || (!frame && Clock::now() < due)) break;
    if (frame && is_logged(frame->type)) {
      add(*frame);
      due = std::min(due, after(flush_interval));
      advanced_.notify_all();
    } else if (frame && frame->type == FrameType::gap) {
      const Position next = std::max(decode_number(frame->payload), pending_.end + 1);
      co_await flush_or_fail();
      pending_ = {.end = next, .ts = unix_ms(), .follows_gap = true, .text = "\n"};
      advanced_.notify_all();
    } else if (frame && frame->type == FrameType::ended) {
      outcome = from_json<Outcome>(frame->payload);
    }
    if (Clock::now() < due && pending_.frames.size() + pending_.text.size() < block_size) continue;
    co_await flush_or_fail();
    due = never;
  }
  co_await flush_or_fail();
  if (!outcome && !record_.closed && may_come_back()) co_return;
  co_await update([&](TranscriptRecord& record) {
    record.session.outcome = outcome;
    record.closed = true;
  });
}

Task<> Transcript::catch_up(Position position) {
  // A reader that advances is waited for, however far behind it is.
  while (followed_ && pending_.end < position && co_await advanced_.wait(after(5s))) continue;
  co_await flush();
}

void Transcript::stop_reader_at(Position position) {
  stop_at_ = position;
  stop_moved_.notify_all();
}

// The reader stands still meanwhile, or it would store lines that scrolled off after the screen was read.
Task<ScreenText> Transcript::meet_screen(Task<ScreenText> ask) {
  const auto turn = co_await meetings_.take();
  const std::shared_ptr<void> release(nullptr, [this](void*) { stop_reader_at(from_now); });
  stop_reader_at(0);
  ScreenText screen = co_await std::move(ask);
  stop_reader_at(screen.position);
  co_await catch_up(screen.position);
  co_return screen;
}

Task<> Transcript::close_with(Task<ScreenText> ask) {
  const ScreenText screen = co_await meet_screen(std::move(ask));
  if (screen.ended) co_await catch_up(from_now);  // For its outcome.
  if (std::exchange(record_.closed, true)) co_return;
  add({FrameType::text, screen.text, screen.text});
  if (agent_ != nullptr) agent_->close();
  co_await flush();
}

Task<> Transcript::remove() {
  removed_ = true;
  if (agent_ != nullptr) agent_->close();
  const auto turn = co_await writes_.take();
  co_await loop_.offload([this] {
    archive_.remove();
    std::filesystem::remove(stem_ + ".json");
  });
}

Task<> Transcript::copy_to(const Transcript& other) {
  co_await flush();
  const auto turn = co_await writes_.take();
  co_await loop_.offload([&] { archive_.copy_to(other.archive_); });
}

Task<TranscriptReply> Transcript::search(TranscriptQuery query, std::optional<ScreenText> screen) {
  LineSearch search(std::move(query));
  co_return co_await loop_.offload([&] {
    bool incomplete = false;
    Position reached = 0;
    archive_.read(Archive::Part::text, 0, [&](const Block& block) {
      if (screen && block.end > screen->position) return false;
      if (std::exchange(reached, block.end) == 0) search.skip_lines(block.lines_before);
      incomplete |= block.follows_gap;
      search.add(block.text, block.ts);
      return !search.is_done();
    });
    if (screen && !search.is_done()) {
      incomplete |= reached < screen->position;
      search.add(screen->text, unix_ms());
    }
    TranscriptReply reply = std::move(search).finish();
    reply.incomplete = incomplete;
    return reply;
  });
}

Task<std::string> Transcript::frames_after(Position position) {
  return loop_.offload([this, position] {
    std::string frames;
    Position next = position;
    archive_.read(Archive::Part::frames, position, [&](const Block& block) {
      if (block.follows_gap) frames += encode_frame(FrameType::gap, encode_number(next));
      frames += block.frames;
      next = block.end;
      return frames.size() < 4 * block_size;
    });
    return next == position ? "" : frames + encode_frame(FrameType::gap, encode_number(next));
  });
}

}  // namespace berth
