#include "agent/session_stream.h"

#include "async/together.h"
#include "attach/frames.h"

namespace berth {
namespace {

// A reader is a position in the log, and if it is the controller, a number in the order of input frames.
class SessionStream {
 public:
  SessionStream(SessionTable& sessions, Connection& connection) : sessions_(sessions), connection_(connection) {
    sessions_.stream_opened();
  }
  SessionStream(const SessionStream&) = delete;
  ~SessionStream() {
    if (controls_) session_->lease().leave();
    if (view_ == View::archive) {
      session_->output().archivers().remove(&position_);
      session_->output().reconsider();
    }
    if (listed_) {
      session_->readers().erase(*listed_);
      session_->readers_changed();
    }
    sessions_.stream_closed();
  }

  Task<> serve(const std::string& key) {
    open(key, from_json<OpenRequest>((co_await read_opening(connection_)).payload));
    while (record().pid == 0 && !record().outcome) co_await session_->changed().wait();
    if (record().pid != 0) greet();
    co_await together(receive(), send(), [this] { end(); });
  }

 private:
  [[nodiscard]] const SessionRecord& record() const { return session_->record(); }

  void open(const std::string& key, OpenRequest request) {
    session_ = sessions_.open(key, request);
    position_ = request.position;
    view_ = request.view;
    wants_keyframe_ = takes_keyframes() && position_ == from_now;
    if (position_ == from_now) position_ = record().log.end;
    if (takes_keyframes()) std::ignore = session_->screen();
    const LogBounds bounds = record().log;
    if (position_ > bounds.begin && session_->output().log().last_boundary(bounds.begin, position_) != position_) {
      fail(Fault::invalid, "no frame of the log begins at {}", position_);
    }
    if (view_ == View::archive) return session_->output().archivers().push_back(&position_);
    if (!request.controller.empty()) take_control(request);
    listed_ = session_->readers().insert(session_->readers().end(), {request.client.substr(0, 64), controls_});
    session_->readers_changed();
  }

  void take_control(const OpenRequest& request) {
    session_->lease().take(request, [this] {
      controls_ = false;
      connection_.close();
      end();
    });
    controls_ = true;
    next_input_ = request.input_position;
    told_.frames_taken = next_input_;
    told_.bytes_waiting = position_ > 0 || next_input_ > 0 ? UINT64_MAX : 0;
    session_->output().acknowledge(position_);
  }

  void greet() {
    const Attached attached{.pid = record().pid,
                            .started_at = record().created_at,
                            .window = session_->output().window(),
                            .log_end = view_ == View::none ? 0 : record().log.end,
                            .running = !record().outcome};
    connection_.defer(encode_frame(FrameType::attached, to_json(attached)));
  }

  void end() {
    open_ = false;
    connection_.interrupt_reading();
    session_->changed().notify_all();
    // A sender that waits for a peer that is gone, or that misbehaved and does not read, would wait for good.
    if (sending_) connection_.close();
  }

  Task<> receive() {
    while (open_) {
      const auto frame = co_await read_frame(connection_);
      if (!frame || !open_) break;
      if (!controls_) fail(Fault::forbidden, "an observer sends nothing");
      session_->lease().hear_from_holder();
      if (is_input(frame->type)) {
        session_->take_input(next_input_++, frame->type, frame->payload);
        ack_waits_ = (ack_waits_ || told_.frames_taken + 1 == next_input_) && ack_can_wait(*frame);
        session_->changed().notify_all();
      } else if (frame->type == FrameType::output_ack) {
        session_->output().acknowledge(decode_number(frame->payload));
      } else if (frame->type == FrameType::release) {
        co_return sessions_.release(record().key);
      } else {
        fail(Fault::invalid, "unknown frame {}", static_cast<int>(frame->type));
      }
    }
  }

  Task<> send() {
    for (bool unsent = true, ended = false; open_;) {
      if (defer_input_ack()) unsent = true;
      if (defer_keyframe() || defer_gap()) unsent = true;
      if (defer_readers()) unsent = true;
      std::string copy;
      const std::string_view frames = next_frames(copy);
      if (frames.empty() && record().outcome && !std::exchange(ended, true)) {
        connection_.defer(encode_frame(FrameType::ended, to_json(*record().outcome)));
        unsent = true;
      }
      if (!std::exchange(unsent, false) && frames.empty()) {
        co_await wait_for_news();
        continue;
      }
      if (view_ == View::archive) session_->output().reconsider();
      sending_ = true;
      const bool written = co_await connection_.write(frames);
      sending_ = false;
      if (!written) break;
    }
  }

  Task<> wait_for_news() {
    co_await session_->changed().wait(readers_are_news() ? readers_due_ : never);
    if (view_ != View::archive) co_return;
    // Woken for each echo, the daemon would be in that echo's way.
    const Time due = after(std::chrono::milliseconds(10));
    while (open_ && !record().outcome && record().log.end - position_ < largest_chunk / 2) {
      if (!co_await session_->changed().wait(due)) break;
    }
  }

  // Nobody waits for the ack of a few keys, so it goes with their echo, and saves a wake-up on each hop.
  [[nodiscard]] bool ack_can_wait(Frame frame) const {
    constexpr std::uint64_t few = 64;
    return frame.type == FrameType::input && record().command.terminal && view_ != View::none &&
           frame.payload.size() <= few && next_input_ - told_.frames_taken <= few;
  }

  bool defer_input_ack() {
    const InputAck now{next_input_, record().input.bytes.size()};
    if (ack_waits_ && position_ == record().log.end && now.bytes_waiting == told_.bytes_waiting) return false;
    if (!controls_ || std::exchange(told_, now) == now) return false;
    connection_.defer(encode_frame(FrameType::input_ack, encode_input_ack(now)));
    return true;
  }

  [[nodiscard]] bool takes_keyframes() const { return view_ == View::live || view_ == View::replay; }

  [[nodiscard]] bool readers_are_news() const {
    return view_ == View::replay && told_readers_ != session_->readers_version();
  }

  bool defer_readers() {
    if (!listed_) return false;
    (*listed_)->lag = view_ == View::none ? 0 : record().log.end - position_;
    if (!readers_are_news() || Clock::now() < readers_due_) return false;
    told_readers_ = session_->readers_version();
    // Everyone is told of everyone, so a list for each arrival would cost the cube of their number.
    readers_due_ = after(std::chrono::milliseconds(10) * session_->readers().size());
    connection_.defer(encode_frame(FrameType::readers, to_json(session_->members())));
    return true;
  }

  bool defer_keyframe() {
    constexpr size_t most_lag = size_t{256} << 10;
    const LogBounds log = record().log;
    const bool behind = position_ < log.begin || (view_ == View::live && log.end - position_ > most_lag);
    if (!takes_keyframes() || !session_->has_screen() || !(std::exchange(wants_keyframe_, false) || behind))
      return false;
    const terminal::Terminal& terminal = session_->screen()->terminal();
    const std::string paint = terminal.repaint();
    for (size_t at = 0; at < paint.size(); at += largest_chunk) {
      connection_.defer(encode_frame(FrameType::paint, std::string_view(paint).substr(at, largest_chunk)));
    }
    position_ = log.end;
    connection_.defer(
        encode_frame(FrameType::keyframe, encode_number(position_) + encode_size(terminal.screen().size())));
    return true;
  }

  bool defer_gap() {
    if (view_ == View::none) position_ = record().log.end;
    if (position_ >= record().log.begin) return false;
    position_ = record().log.begin;
    connection_.defer(encode_frame(FrameType::gap, encode_number(position_)));
    return true;
  }

  // Whole frames. They are sent straight from the log if nothing can overwrite them meanwhile, else from `copy`.
  std::string_view next_frames(std::string& copy) {
    if (position_ == record().log.end) return {};
    const OutputLog log = session_->output().log();
    const Position from = position_;
    position_ = log.last_boundary(from, from + FrameHeader::size + largest_chunk);
    const std::string_view direct = log.view(from, position_);
    if (controls_ && session_->output().paced() && !record().command.terminal && direct.size() == position_ - from)
      return direct;
    return copy = log.copy(from, position_);
  }

  SessionTable& sessions_;
  Connection& connection_;
  std::shared_ptr<Session> session_;
  Position position_ = 0;
  std::uint64_t next_input_ = 0;
  InputAck told_;
  std::optional<std::list<ReaderInfo>::iterator> listed_;
  std::uint64_t told_readers_ = 0;
  Time readers_due_;
  View view_ = View::log;
  bool ack_waits_ = false;
  bool wants_keyframe_ = false;
  bool controls_ = false;
  bool open_ = true;
  bool sending_ = false;
};

}  // namespace

Task<> serve_session(SessionTable& sessions, std::string key, Connection& connection) {
  Refusal refusal;
  try {
    SessionStream stream(sessions, connection);
    co_await stream.serve(key);
    co_return connection.close();
  } catch (const std::exception& error) {
    refusal = {fault_of(error), error.what()};
  }
  if (refusal.fault == Fault::not_found) refusal.epoch = sessions.epoch();
  co_await refuse(connection, refusal);
}

}  // namespace berth
