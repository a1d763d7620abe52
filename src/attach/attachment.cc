#include "attach/attachment.h"

#include <algorithm>

#include "async/together.h"
#include "base/ids.h"
#include "base/text.h"
#include "session/key.h"

namespace berth {

using namespace std::chrono_literals;

Attachment::Plan Attachment::starting(Command command) {
  const bool attached = !command.detached;
  const bool terminal = command.terminal.has_value();
  return {.key = make_session_key(),
          .start = std::move(command),
          .control = attached,
          .follow = attached,
          .terminal = terminal};
}

Attachment::Attachment(SessionDialer dial, Plan plan)
    : dial_(std::move(dial)),
      plan_(std::move(plan)),
      controller_(plan_.control ? random_hex(16) : ""),
      position_(plan_.position) {}

Task<std::optional<Outcome>> Attachment::run(OutputSink& sink) {
  std::exception_ptr failure;
  try {
    co_await keep_attached(sink);
  } catch (...) {
    failure = std::current_exception();
  }
  leave();
  if (failure) std::rethrow_exception(failure);
  co_return outcome_;
}

Task<std::optional<Outcome>> Attachment::run(OutputSink& sink, Task<> feed, std::function<void()> end_feed) {
  const auto follow = [&]() -> Task<> { co_await run(sink); };
  const auto feed_then_wait = [&]() -> Task<> {
    if (!over_) co_await std::move(feed);
    while (!over_) co_await changed_.wait();
  };
  // The feed can only end first by failing, and a command must not go on with half of its input.
  co_await together(follow(), feed_then_wait(), [&] { over_ ? end_feed() : stop(); });
  co_return outcome_;
}

Task<bool> Attachment::send_input(std::string_view bytes, Connection* client) {
  while (!bytes.empty() && !over_ && plan_.control) {
    const size_t size = std::min({bytes.size(), largest_chunk, input_.room()});
    if (size == 0) {
      if (client != nullptr && client->peer_has_left()) co_return false;
      co_await changed_.wait(client != nullptr ? after(250ms) : never);
    } else {
      queue(FrameType::input, bytes.substr(0, size));
      bytes.remove_prefix(size);
    }
  }
  co_return !over_;
}

Task<bool> Attachment::type_ahead(std::string_view keys) {
  if (plan_.control) typed_ahead_.insert(typed_ahead_.end(), keys.begin(), keys.end());
  queue_typed_ahead();
  while (typed_ahead_.size() > most_typed_ahead && !over_) co_await changed_.wait();
  co_return !over_;
}

void Attachment::queue_typed_ahead() {
  while (const size_t size = std::min({typed_ahead_.size(), largest_chunk, input_.room()})) {
    const auto end = typed_ahead_.begin() + static_cast<std::ptrdiff_t>(size);
    queue(FrameType::input, std::string(typed_ahead_.begin(), end));
    typed_ahead_.erase(typed_ahead_.begin(), end);
  }
}

Task<bool> Attachment::flush_input() {
  while (!input_.settled() && !over_) co_await changed_.wait();
  co_return plan_.control&& input_.settled();
}

Task<bool> Attachment::deliver_input(Time deadline) {
  while (!has_taken(input_mark()) && !over_ && co_await changed_.wait(deadline)) continue;
  co_return has_taken(input_mark());
}

void Attachment::stop() {
  if (!std::exchange(stop_sent_, true)) queue(FrameType::stop);
}

void Attachment::leave() {
  over_ = true;
  if (connection_) connection_->close();
  changed_.notify_all();
}

void Attachment::queue(FrameType type, std::string_view payload) {
  // Stdin stops at its own window. This bounds the small frames, should they pile up with nobody to take them.
  constexpr std::uint64_t most_frames_kept = 1 << 20;
  if (over_ || !plan_.control || input_.frames_added() - input_.frames_taken() > most_frames_kept) return;
  input_.add(type, payload);
  changed_.notify_all();
}

std::string Attachment::opening() {
  acknowledged_ = position_;
  // A start that may have arrived is sent again only once the agent has said that it did not.
  const bool in_doubt = first_sent_ && !attached_;
  start_was_in_doubt_ |= in_doubt;
  const OpenRequest request{.start = attached_ || (in_doubt && !epoch_) ? std::nullopt : plan_.start,
                            .epoch = epoch_,
                            .position = position_,
                            .controller = controller_,
                            .input_position = input_.rewind(),
                            .claim = attached_ ? Claim::if_still_mine : plan_.claim,
                            .client = plan_.client,
                            .view = plan_.view};
  paint_.clear();
  return encode_frame(FrameType::open, to_json(request));
}

Task<> Attachment::keep_attached(OutputSink& sink) {
  while (!over_) {
    if (co_await dial() && !over_) {
      connected_ = true;
      co_await together(receive(sink), send(), [this] {
        connected_ = false;
        connection_->close();
        changed_.notify_all();
      });
    }
    if (over_) break;
    if (!lost_at_) lost_at_ = Clock::now();
    if (since(*lost_at_) > plan_.patience) {
      fail(Fault::disconnected, "the connection to the command was lost for {}", format_duration(plan_.patience));
    }
    const Time next_try = after(std::clamp<Duration>(since(*lost_at_) / 4, 5ms, 1s));
    while (!over_ && co_await changed_.wait(next_try)) continue;
  }
}

Task<bool> Attachment::dial() {
  const Time now = Clock::now();
  try {
    connection_ = co_await dial_(plan_.key, opening());
    first_sent_ = first_sent_.value_or(now);
    co_return true;
  } catch (const Error& error) {
    // While nothing can have started, the caller is better served by the reason than by a wait.
    const bool may_have_arrived = error.fault() == Fault::disconnected;
    const bool may_come_back = error.fault() == Fault::unavailable && first_sent_;
    if (!may_have_arrived && !may_come_back) {
      if (!lost_at_ || error.fault() == Fault::unauthorized || error.fault() == Fault::forbidden) throw;
      fail(error.fault(), "the command was gone after {} without a connection: {}", format_duration(since(*lost_at_)),
           error.what());
    }
    first_sent_ = first_sent_.value_or(now);
    co_return false;
  }
}

Task<> Attachment::receive(OutputSink& sink) {
  while (!over_) {
    // Reading ahead would copy what the sink can take without.
    if (sink_takes_ && connection_->buffered().empty()) co_await connection_->fill(never, FrameHeader::size);
    if (!co_await connection_->fill_to(FrameHeader::size)) break;
    const FrameHeader header = FrameHeader::decode(connection_->buffered());
    if (is_logged(header.type)) {
      in_sink_ = true;
      if (!std::exchange(watching_sink_, true)) changed_.notify_all();
      const bool passed = co_await pass_output(sink, header);
      in_sink_ = false;
      if (!passed) break;
      position_ += FrameHeader::size + header.length;
      if (plan_.terminal) co_await sink.on_position(position_, std::exchange(resized_, std::nullopt));
      if (ack_due()) changed_.notify_all();
    } else if (const auto frame = co_await read_frame(*connection_)) {
      co_await on_frame(sink, *frame);
    } else {
      break;
    }
    if (!plan_.follow && attached_ && attached_->running && position_ >= attached_->log_end) over_ = true;
  }
}

// A frame is passed on as it arrives. If the stream breaks within it, the next one brings it again from its start.
Task<bool> Attachment::pass_output(OutputSink& sink, FrameHeader header) {
  const bool is_output = header.type == FrameType::out || header.type == FrameType::err;
  Descriptor* socket = connection_->stream().socket();
  connection_->take(FrameHeader::size);
  sink_takes_ = false;
  if (header.type == FrameType::resized) {
    if (!co_await connection_->fill_to(std::min<size_t>(header.length, 8))) co_return false;
    resized_ = decode_size(connection_->buffered().substr(0, header.length));
  }
  for (size_t done = 0; done < header.length; passed_ = std::max(passed_, done)) {
    if (is_output && socket != nullptr && done >= passed_ && connection_->buffered().empty()) {
      const size_t taken = co_await sink.take_from(*socket, header.type, header.length - done);
      done += taken;
      sink_takes_ = taken > 0;
      if (sink_takes_) continue;
    }
    if (!co_await connection_->fill_to(1)) co_return false;
    const std::string_view piece = connection_->take(header.length - done);
    done += piece.size();
    if (is_output && done > passed_)
      co_await sink.on_output(header.type, piece.substr(piece.size() - (done - passed_)));
  }
  passed_ = 0;
  co_return true;
}

Task<> Attachment::on_frame(OutputSink& sink, Frame frame) {
  if (frame.type == FrameType::attached) {
    co_await on_attached(sink, from_json<Attached>(frame.payload));
  } else if (frame.type == FrameType::input_ack) {
    input_.acknowledge(decode_input_ack(frame.payload));
    queue_typed_ahead();
    changed_.notify_all();
  } else if (frame.type == FrameType::gap) {
    const Position from = std::exchange(position_, decode_number(frame.payload));
    sink.on_gap(position_ - from - std::exchange(passed_, 0));
  } else if (frame.type == FrameType::refused) {
    co_await on_refused(sink, from_json<Refusal>(frame.payload));
  } else if (frame.type == FrameType::paint) {
    constexpr size_t largest_paint = size_t{256} << 20;
    paint_ += frame.payload;
    if (paint_.size() > largest_paint) fail(Fault::too_large, "the screen is too large to draw");
  } else if (frame.type == FrameType::keyframe) {
    position_ = decode_number(frame.payload.substr(0, 8));
    passed_ = 0;
    const TerminalSize size = decode_size(frame.payload.substr(8));
    co_await sink.on_keyframe(position_, checked_size(size.cols, size.rows), std::exchange(paint_, {}));
  } else if (frame.type == FrameType::readers) {
    co_await sink.on_readers(from_json<std::vector<ReaderInfo>>(frame.payload));
  } else if (frame.type == FrameType::ended) {
    outcome_ = from_json<Outcome>(frame.payload);
    outcome_->error = printable(outcome_->error);
    over_ = true;
    changed_.notify_all();
    // The sender has the last word, and closes the connection.
    const Time deadline = after(1s);
    while (connected_ && co_await changed_.wait(deadline)) continue;
  }
}

Task<> Attachment::on_refused(OutputSink& sink, Refusal refusal) {
  if (refusal.fault == Fault::conflict && plan_.terminal && plan_.control && (attached_ || !plan_.start)) {
    plan_.control = false;
    if (plan_.view == View::log) plan_.view = View::live;
    controller_.clear();
    input_ = {};
    typed_ahead_.clear();
    connection_->close();
    changed_.notify_all();
    co_return co_await sink.on_demoted();
  }
  if (!plan_.start || attached_ || !refusal.epoch) throw Error(refusal.fault, printable(refusal.error));
  if (since(first_sent_.value()).count() >= refusal.epoch->age_ms) {
    fail(Fault::conflict, "the command may have run already, before the sandbox restarted; it was not run again");
  }
  epoch_ = refusal.epoch->id;
  connection_->close();
}

Task<> Attachment::on_attached(OutputSink& sink, Attached attached) {
  lost_at_.reset();
  if (attached_) co_return;
  attached_ = attached;
  co_await sink.on_started(attached);
}

bool Attachment::ack_due() const {
  return plan_.control && attached_ && position_ - acknowledged_ > attached_->window / 4;
}

Task<> Attachment::send() {
  while (connected_) {
    if (outcome_) {
      // A start that is still on its way must find the session there.
      if (plan_.control && !start_was_in_doubt_) co_await connection_->write(encode_frame(FrameType::release));
      co_return;
    }
    // While the sink is stuck nothing is read, so only a write can show that the stream has broken.
    const bool idle = !ack_due() && !input_.has_unsent();
    if (idle && !co_await wait_or_find_sink_stuck()) continue;
    if (idle || ack_due()) {
      acknowledged_ = position_;
      connection_->defer(ack_frame());
    }
    const auto frame = input_.has_unsent() ? input_.take_unsent() : nullptr;
    if (!co_await connection_->write(frame ? std::string_view(*frame) : "")) co_await hold_place();
  }
}

// An idle session costs no timer.
Task<bool> Attachment::wait_or_find_sink_stuck() {
  const Time heartbeat = plan_.terminal && plan_.control ? wrote_at_ + heartbeat_interval : never;
  if (co_await changed_.wait(std::min(heartbeat, watching_sink_ ? after(500ms) : never))) co_return false;
  watching_sink_ = in_sink_;
  if (Clock::now() >= heartbeat) {
    wrote_at_ = Clock::now();
    co_return plan_.control;
  }
  co_return in_sink_&& plan_.control;
}

// The receiver reads a broken stream to its end, which may hold the outcome. For as long as the sink keeps it from
// that, a stream that nobody reads tells the agent that the command is not abandoned.
Task<> Attachment::hold_place() {
  std::unique_ptr<Connection> holder;
  while (connected_ && !outcome_) {
    if (!co_await wait_or_find_sink_stuck() || (holder && co_await holder->write(ack_frame()))) continue;
    const OpenRequest request{
        .position = position_, .controller = controller_, .claim = Claim::if_still_mine, .client = plan_.client};
    try {
      holder = co_await dial_(plan_.key, encode_frame(FrameType::open, to_json(request)));
    } catch (const Error&) {
      holder = nullptr;
    }
  }
}

std::string Attachment::ack_frame() const { return encode_frame(FrameType::output_ack, encode_number(position_)); }

}  // namespace berth
