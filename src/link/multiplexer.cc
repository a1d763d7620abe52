#include "link/multiplexer.h"

#include <nghttp2/nghttp2.h>
#include <poll.h>
#include <sys/socket.h>

#include "base/error.h"

namespace berth {
namespace {

constexpr std::uint32_t largest_frame = 64 << 10;

nghttp2_nv header_field(std::string_view name, std::string_view value) {
  const auto bytes = [](std::string_view text) {
    return reinterpret_cast<std::uint8_t*>(const_cast<char*>(text.data()));
  };
  return {bytes(name), bytes(value), name.size(), value.size(), NGHTTP2_NV_FLAG_NONE};
}

}  // namespace

struct Multiplexer::Channel {
  int id;
  Descriptor socket;
  std::string arrived;
  bool delivering = false;
  bool peer_has_ended = false;
  bool end_sent = false;
  bool unwanted = false;  // The user has closed its socket.
  bool gone = false;
};

struct Multiplexer::Callbacks {
  static Multiplexer& self(void* context) { return *static_cast<Multiplexer*>(context); }

  static void wake(Multiplexer& owner, const std::shared_ptr<Channel>& channel) {
    if (!std::exchange(channel->delivering, true)) owner.loop_.spawn(deliver(owner.shared_from_this(), channel));
  }

  static ssize_t read(nghttp2_session*, int id, std::uint8_t* buffer, size_t most, std::uint32_t* flags,
                      nghttp2_data_source*, void* context) {
    const auto channel = self(context).find(id);
    const ssize_t size = channel ? ::read(channel->socket.get(), buffer, most) : 0;
    if (size < 0 && errno == EAGAIN) {
      self(context).loop_.spawn(resume_when_readable(self(context).shared_from_this(), channel));
      return NGHTTP2_ERR_DEFERRED;
    }
    if (size <= 0) *flags |= NGHTTP2_DATA_FLAG_EOF;
    if (pollfd hangup{.fd = channel ? channel->socket.get() : -1}; size <= 0 && ::poll(&hangup, 1, 0) > 0)
      channel->unwanted = true;
    return std::max<ssize_t>(size, 0);
  }

  static ssize_t frame_size(nghttp2_session*, std::uint8_t, int, int, int, std::uint32_t, void*) {
    return largest_frame;
  }

  static int on_sent(nghttp2_session*, const nghttp2_frame* frame, void* context) {
    const auto channel = self(context).find(frame->hd.stream_id);
    if (!channel || frame->hd.type != NGHTTP2_DATA || (frame->hd.flags & NGHTTP2_FLAG_END_STREAM) == 0) return 0;
    channel->end_sent = true;
    self(context).reset_if_done(*channel);
    return 0;
  }

  static int on_frame(nghttp2_session* session, const nghttp2_frame* frame, void* context) try {
    Multiplexer& owner = self(context);
    const int id = frame->hd.stream_id;
    if (frame->hd.type == NGHTTP2_HEADERS && frame->headers.cat == NGHTTP2_HCAT_REQUEST && owner.on_stream_) {
      const nghttp2_nv status = header_field(":status", "200");
      const nghttp2_data_provider source{.read_callback = read};
      owner.on_stream_(owner.add_channel(id));
      return ::nghttp2_submit_response(session, id, &status, 1, &source);
    }
    if (const auto channel = owner.find(id);
        channel && frame->hd.type == NGHTTP2_DATA && (frame->hd.flags & NGHTTP2_FLAG_END_STREAM) != 0) {
      channel->peer_has_ended = true;
      wake(owner, channel);
    }
    return 0;
  } catch (const std::exception&) {
    return ::nghttp2_submit_rst_stream(session, NGHTTP2_FLAG_NONE, frame->hd.stream_id, NGHTTP2_REFUSED_STREAM);
  }

  // Only a stream's own window is held back, so one that nobody reads stalls no other.
  static int on_data(nghttp2_session* session, std::uint8_t, int id, const std::uint8_t* bytes, size_t size,
                     void* context) {
    if (const auto channel = self(context).find(id)) {
      channel->arrived.append(reinterpret_cast<const char*>(bytes), size);
      wake(self(context), channel);
    }
    return ::nghttp2_session_consume_connection(session, size);
  }

  static int on_close(nghttp2_session*, int id, std::uint32_t, void* context) {
    if (const auto channel = self(context).find(id)) {
      channel->gone = true;
      wake(self(context), channel);
    }
    return 0;
  }
};

Multiplexer::Multiplexer(Loop& loop, std::function<void(Fd)> on_stream)
    : loop_(loop), on_stream_(std::move(on_stream)), session_(nullptr, ::nghttp2_session_del) {
  nghttp2_session_callbacks* callbacks = nullptr;
  nghttp2_option* options = nullptr;
  if (::nghttp2_session_callbacks_new(&callbacks) != 0 || ::nghttp2_option_new(&options) != 0) throw std::bad_alloc();
  ::nghttp2_session_callbacks_set_on_frame_recv_callback(callbacks, Callbacks::on_frame);
  ::nghttp2_session_callbacks_set_on_frame_send_callback(callbacks, Callbacks::on_sent);
  ::nghttp2_session_callbacks_set_on_data_chunk_recv_callback(callbacks, Callbacks::on_data);
  ::nghttp2_session_callbacks_set_on_stream_close_callback(callbacks, Callbacks::on_close);
  ::nghttp2_session_callbacks_set_data_source_read_length_callback(callbacks, Callbacks::frame_size);
  ::nghttp2_option_set_no_auto_window_update(options, 1);
  ::nghttp2_option_set_no_http_messaging(options, 1);
  ::nghttp2_option_set_no_closed_streams(options, 1);
  nghttp2_session* session = nullptr;
  const int result =
      (on_stream_ ? ::nghttp2_session_server_new2 : ::nghttp2_session_client_new2)(&session, callbacks, this, options);
  ::nghttp2_session_callbacks_del(callbacks);
  ::nghttp2_option_del(options);
  if (result != 0) throw std::bad_alloc();
  session_.reset(session);
  const std::array<nghttp2_settings_entry, 3> settings{{{NGHTTP2_SETTINGS_INITIAL_WINDOW_SIZE, window},
                                                        {NGHTTP2_SETTINGS_MAX_FRAME_SIZE, largest_frame},
                                                        {NGHTTP2_SETTINGS_ENABLE_PUSH, 0}}};
  ::nghttp2_submit_settings(session, NGHTTP2_FLAG_NONE, settings.data(), settings.size());
  ::nghttp2_session_set_local_window_size(session, NGHTTP2_FLAG_NONE, 0, NGHTTP2_MAX_WINDOW_SIZE);
}

Multiplexer::~Multiplexer() = default;

std::shared_ptr<Multiplexer::Channel> Multiplexer::find(int id) const {
  const auto found = channels_.find(id);
  return found != channels_.end() ? found->second : nullptr;
}

Fd Multiplexer::add_channel(int id) {
  auto [ours, theirs] = make_socket_pair();
  channels_[id] = std::make_shared<Channel>(id, Descriptor(loop_, std::move(ours)));
  return std::move(theirs);
}

Fd Multiplexer::open_stream() {
  const std::array fields{header_field(":method", "CONNECT"), header_field(":authority", "agent")};
  const nghttp2_data_provider source{.read_callback = Callbacks::read};
  close_if_flooded();
  const int id =
      closed_ ? -1 : ::nghttp2_submit_request(session_.get(), nullptr, fields.data(), fields.size(), &source, nullptr);
  if (id < 0) {
    close();
    fail(Fault::unavailable, "the link to the agent is broken");
  }
  has_output_.notify_all();
  return add_channel(id);
}

// Only after all that the user wrote, which a reset would overtake.
void Multiplexer::reset_if_done(const Channel& channel) {
  if (channel.unwanted && channel.end_sent && !channel.gone) {
    ::nghttp2_submit_rst_stream(session_.get(), NGHTTP2_FLAG_NONE, channel.id, NGHTTP2_CANCEL);
  }
}

Task<> Multiplexer::deliver(std::shared_ptr<Multiplexer> self, std::shared_ptr<Channel> channel) {
  while (!channel->arrived.empty() && !channel->unwanted) {
    const ssize_t size = ::send(channel->socket.get(), channel->arrived.data(), channel->arrived.size(), MSG_NOSIGNAL);
    if (size > 0) {
      channel->arrived.erase(0, size);
      ::nghttp2_session_consume_stream(self->session_.get(), channel->id, size);
    } else if (errno != EAGAIN || !co_await channel->socket.maybe_writable()) {
      channel->unwanted = true;
      self->reset_if_done(*channel);
    }
    self->has_output_.notify_all();
  }
  channel->arrived = std::string();
  channel->delivering = false;
  if (channel->peer_has_ended) ::shutdown(channel->socket.get(), SHUT_WR);
  if (!channel->gone) co_return;
  channel->socket.close();
  self->channels_.erase(channel->id);
}

Task<> Multiplexer::resume_when_readable(std::shared_ptr<Multiplexer> self, std::shared_ptr<Channel> channel) {
  if (!co_await channel->socket.maybe_readable()) co_return;
  ::nghttp2_session_resume_data(self->session_.get(), channel->id);
  self->has_output_.notify_all();
}

// For a peer that does not read, or that sends what must be answered faster than it takes the answers.
void Multiplexer::close_if_flooded() {
  constexpr size_t most_unsent_frames = 10'000;
  if (::nghttp2_session_get_outbound_queue_size(session_.get()) > most_unsent_frames) close();
}

bool Multiplexer::receive(std::string_view bytes) {
  if (!closed_ &&
      ::nghttp2_session_mem_recv(session_.get(), reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size()) < 0)
    close();
  close_if_flooded();
  has_output_.notify_all();
  return !closed_;
}

Task<std::string> Multiplexer::next_output() {
  std::string output;
  while (!closed_ && output.size() < largest_frame) {
    const std::uint8_t* bytes = nullptr;
    const ssize_t size = ::nghttp2_session_mem_send(session_.get(), &bytes);
    if (size > 0) {
      output.append(reinterpret_cast<const char*>(bytes), size);
    } else if (size < 0 || ::nghttp2_session_want_read(session_.get()) == 0) {
      close();
    } else if (output.empty()) {
      co_await has_output_.wait();
    } else {
      break;
    }
  }
  co_return closed_ ? "" : output;
}

// What has arrived is still delivered, since it may be a command's outcome.
void Multiplexer::close() {
  closed_ = true;
  has_output_.notify_all();
  for (const auto channels = channels_; const auto& [id, channel] : channels) {
    channel->gone = true;
    ::shutdown(channel->socket.get(), SHUT_RD);
    Callbacks::wake(*this, channel);
  }
}

}  // namespace berth
