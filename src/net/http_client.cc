#include "net/http_client.h"

namespace berth {

Task<HttpReply> send_request(Connection& connection, const HttpRequest& request, std::string_view peer, Time deadline) {
  const std::string framing = request.upgrade.empty()
                                  ? fmt::format("Content-Length: {}", request.body.size())
                                  : fmt::format("Connection: Upgrade\r\nUpgrade: {}", request.upgrade);
  connection.defer(fmt::format("{} {} HTTP/1.1\r\nHost: {}\r\n{}{}\r\n\r\n", request.method, request.target,
                               request.host, format_fields(request.fields), framing));
  // Even if the write fails, a refusal may be there to read.
  co_await connection.write(request.body, deadline);
  try {
    HttpReader reader(connection, HttpReader::Kind::reply);
    co_await reader.read_head(deadline);
    while (request.on_body && reader.head().status == 200 && !reader.done())
      request.on_body(co_await reader.read_some(never));
    std::string body = co_await reader.read_body(request.largest_reply, deadline);
    co_return HttpReply{reader.head(), std::move(body)};
  } catch (const Error& error) {
    if (error.fault() == Fault::stalled) fail(Fault::timed_out, "{} did not answer in time", peer);
    if (error.fault() == Fault::disconnected) fail(Fault::disconnected, "{} went away before it answered", peer);
    fail(Fault::failed, "{} sent a bad reply: {}", peer, error.what());
  }
}

}  // namespace berth
