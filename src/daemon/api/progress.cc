#include "base/text.h"
#include "daemon/api/api.h"

namespace berth {

Task<CreateEvent> with_progress(const Api& api, Exchange& exchange,
                                std::function<Task<CreateEvent>(ReportPhase)> work) {
  const bool streams =
      exchange.query().is_true("stream") || exchange.head().field("accept").find(ndjson_type) != std::string::npos;
  const auto report = [&](std::string phase, std::string message) -> Task<> {
    if (exchange.connection().peer_has_left()) fail(Fault::disconnected, "the caller has left");
    if (streams && !message.empty())
      co_await exchange.stream_line(to_json(CreateEvent{std::move(phase), std::move(message)}));
  };
  if (!streams) co_return co_await work(report);
  CreateEvent last;
  try {
    last = co_await work(report);
    last.phase = "ready";
  } catch (const std::exception& error) {
    const std::string message = to_valid_utf8(error.what());
    last = {.phase = "error", .message = message, .error = message, .status = http_status(fault_of(error))};
    api.visit.record(*last.status, message);
  }
  co_await exchange.stream_line(to_json(last));
  co_await exchange.end_stream();
  co_return last;
}

}  // namespace berth
