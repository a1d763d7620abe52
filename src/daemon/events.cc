#include "daemon/events.h"

namespace berth {

void Events::publish(Event event) {
  if (!has_listeners()) return;
  if (!event.session_id) changed_.notify_all();
  event.ts = unix_ms();
  if (kept_.size() == most_kept) kept_.pop_front();
  kept_.push_back(std::move(event));
  ++count_;
  published_.notify_all();
}

Task<> Events::send_all(Exchange& exchange, const std::string& sandbox_id, const bool& over) {
  const auto send = [&](const Event& event) {
    return exchange.stream_line(fmt::format("event: {}\ndata: {}\n", event.type, to_json(event)), "text/event-stream");
  };
  std::uint64_t next = count_;
  for (bool connected = co_await send({.type = "listening", .ts = unix_ms()}); connected && !over;) {
    if (next == count_) {
      co_await published_.wait();
    } else if (const std::uint64_t oldest = count_ - kept_.size(); next < oldest) {
      next = oldest;
      connected = co_await send({.type = "lagged", .ts = unix_ms()});
    } else if (const Event& event = kept_[next++ - oldest]; sandbox_id.empty() || event.instance_id == sandbox_id) {
      connected = co_await send(event);
    }
  }
}

Task<> Events::serve(Exchange& exchange, std::string sandbox_id) {
  ++listeners_;
  changed_.notify_all();
  bool over = false;
  co_await exchange.until_hangup(send_all(exchange, sandbox_id, over), [&] {
    over = true;
    --listeners_;
    published_.notify_all();
  });
  if (!has_listeners()) kept_.clear();
}

}  // namespace berth
