#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "async/notifier.h"
#include "attach/frames.h"
#include "base/ids.h"
#include "protocol/session_messages.h"
#include "session/input_ledger.h"

namespace berth {

// Opens a session-protocol stream to the session with that key, having sent `opening` on it. It fails with
// Fault::unavailable if nothing was sent, and with Fault::disconnected if something may have arrived.
using SessionDialer = std::function<Task<std::unique_ptr<Connection>>(std::string key, std::string opening)>;

// Receives a session's output. The command waits while a call is under way, unless it is detached.
class OutputSink {
 public:
  virtual ~OutputSink() = default;
  virtual Task<> on_started(const Attached&) { co_return; }
  virtual Task<> on_output(FrameType stream, std::string_view bytes) = 0;

  // May move up to `most` bytes of output straight from the socket, in place of `on_output`. Gives how many.
  virtual Task<size_t> take_from(Descriptor& /*socket*/, FrameType /*stream*/, size_t /*most*/) { co_return 0; }
  // The log no longer holds this many of its bytes. That never happens to the controller of an attached command.
  virtual void on_gap(std::uint64_t) {}
  // The output of one frame of the log is all there, or the terminal has that size from there on.
  virtual Task<> on_position(Position, std::optional<TerminalSize> /*resized*/) { co_return; }
  // Bytes that bring a fresh terminal of that size to the screen at that position.
  virtual Task<> on_keyframe(Position, TerminalSize, std::string_view /*paint*/) { co_return; }
  virtual Task<> on_readers(const std::vector<ReaderInfo>&) { co_return; }
  // The lease is another's, so this is an observer from now on.
  virtual Task<> on_demoted() { co_return; }
};

class NoOutput final : public OutputSink {
 public:
  Task<> on_output(FrameType, std::string_view) override { co_return; }
};

// The client's side of one session. It dials again whenever the stream breaks, and neither output nor input is then
// lost or repeated. Every interface that runs a command is a view on this.
class Attachment {
 public:
  static constexpr size_t most_typed_ahead = size_t{64} << 20;

  struct Plan {
    std::string key;
    std::optional<Command> start;
    bool control = true;
    bool follow = true;                           // Otherwise it leaves once it has what the log holds.
    Duration patience = std::chrono::minutes(5);  // How long it goes on dialling.
    bool terminal = false;                        // Then control is a lease, which must be kept alive.
    Claim claim = Claim::if_free;
    View view = View::log;
    Position position = 0;
    std::string client = random_hex(8);
  };

  // A plan to start the command under a new key, and to follow it unless it is detached.
  static Plan starting(Command command);

  Attachment(SessionDialer dial, Plan plan);

  // The outcome, or nothing if it left before the command ended. Fails if the session cannot be reached.
  Task<std::optional<Outcome>> run(OutputSink& sink);

  // Runs `feed` beside it, and calls `end_feed` to end that when the command is over. `feed` may return earlier.
  Task<std::optional<Outcome>> run(OutputSink& sink, Task<> feed, std::function<void()> end_feed);

  // Waits while the command is behind in reading. False once `run` is over, or if meanwhile the client that the bytes
  // came from hangs up.
  Task<bool> send_input(std::string_view bytes, Connection* client = nullptr);
  // In its place, for a person's keys, which must be read on to find those that detach. It waits only while more than
  // `most_typed_ahead` is held back.
  Task<bool> type_ahead(std::string_view keys);
  [[nodiscard]] size_t typed_ahead() const { return typed_ahead_.size(); }

  void end_input() { queue(FrameType::input_end); }
  void signal(int number) { queue(FrameType::signal, encode_number(number)); }
  void resize(TerminalSize size) { queue(FrameType::resize, encode_size(size)); }

  // SIGTERM, a grace, then SIGKILL, for the whole tree.
  void stop();

  // From then on the command runs with nobody attached.
  void detach() { queue(FrameType::detach); }
  // False if `run` ends or the lease is lost before the command's pipe or terminal has taken all input so far.
  Task<bool> flush_input();
  // The same, until the agent has it.
  Task<bool> deliver_input(Time deadline);
  // Makes `run` return, and leaves the command as it is.
  void leave();

  [[nodiscard]] const std::string& key() const { return plan_.key; }
  [[nodiscard]] bool over() const { return over_; }
  [[nodiscard]] bool controls() const { return plan_.control; }

  // A mark for all input so far, and whether the agent has taken all up to one.
  [[nodiscard]] std::uint64_t input_mark() const { return input_.frames_added(); }
  [[nodiscard]] bool has_taken(std::uint64_t mark) const { return input_.frames_taken() >= mark; }

 private:
  void queue(FrameType type, std::string_view payload = {});
  void queue_typed_ahead();
  std::string opening();
  Task<> keep_attached(OutputSink& sink);
  Task<bool> dial();
  Task<> receive(OutputSink& sink);
  Task<bool> pass_output(OutputSink& sink, FrameHeader header);
  Task<> on_frame(OutputSink& sink, Frame frame);
  Task<> on_refused(OutputSink& sink, Refusal refusal);
  Task<> on_attached(OutputSink& sink, Attached attached);
  Task<> send();
  Task<bool> wait_or_find_sink_stuck();
  Task<> hold_place();
  [[nodiscard]] std::string ack_frame() const;
  [[nodiscard]] bool ack_due() const;

  SessionDialer dial_;
  Plan plan_;
  std::string controller_;
  std::unique_ptr<Connection> connection_;
  bool connected_ = false;
  std::optional<Time> first_sent_;
  bool start_was_in_doubt_ = false;
  std::optional<std::string> epoch_;  // One in which the agent has said that the command did not start.
  std::optional<Time> lost_at_;
  Time wrote_at_ = Clock::now();  // Of the last heartbeat.
  std::optional<Attached> attached_;
  std::optional<Outcome> outcome_;
  Position position_ = 0;
  size_t passed_ = 0;  // Of the payload of the frame at that position.
  std::string paint_;
  std::optional<TerminalSize> resized_;
  bool sink_takes_ = false;
  bool in_sink_ = false;
  bool watching_sink_ = false;
  Position acknowledged_ = 0;
  InputLedger input_;
  std::deque<char> typed_ahead_;
  bool stop_sent_ = false;
  bool over_ = false;
  Notifier changed_;
};

}  // namespace berth
