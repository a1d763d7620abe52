#pragma once

#include <functional>
#include <map>
#include <memory>

#include "async/descriptor.h"
#include "async/loop.h"
#include "async/notifier.h"

struct nghttp2_session;

namespace berth {

// Many streams over one pipe, as HTTP/2 CONNECT streams. Each is a socket pair, so that its user can tell no difference
// from a connection of its own, and can hand it to another process.
class Multiplexer : public std::enable_shared_from_this<Multiplexer> {
 public:
  // What one stream may have on its way, and so the most that is held for it.
  static constexpr size_t window = size_t{512} << 10;

  // With `on_stream` it is the end that is called, and otherwise the one that calls.
  Multiplexer(Loop& loop, std::function<void(Fd)> on_stream);
  ~Multiplexer();

  Fd open_stream();

  // False if the bytes make no sense, which is the end.
  bool receive(std::string_view bytes);
  // Waits for something to send. Empty once closed.
  Task<std::string> next_output();
  // Every stream ends.
  void close();
  [[nodiscard]] bool closed() const { return closed_; }

 private:
  struct Channel;
  struct Callbacks;

  Fd add_channel(int id);
  [[nodiscard]] std::shared_ptr<Channel> find(int id) const;
  void close_if_flooded();
  void reset_if_done(const Channel& channel);
  static Task<> deliver(std::shared_ptr<Multiplexer> self, std::shared_ptr<Channel> channel);
  static Task<> resume_when_readable(std::shared_ptr<Multiplexer> self, std::shared_ptr<Channel> channel);

  Loop& loop_;
  std::function<void(Fd)> on_stream_;
  std::unique_ptr<nghttp2_session, void (*)(nghttp2_session*)> session_;
  std::map<int, std::shared_ptr<Channel>> channels_;
  Notifier has_output_;
  bool closed_ = false;
};

}  // namespace berth
