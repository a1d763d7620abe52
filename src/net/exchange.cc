#include "net/exchange.h"

#include "async/together.h"
#include "base/text.h"

namespace berth {

Task<> Exchange::read_head() {
  co_await reader_.read_head(after(request_patience));
  const auto [path, query] = cut(head().target, '?');
  constexpr int most_segments = 64;
  if (std::ranges::count(path, '/') > most_segments) fail(Fault::invalid, "a path has at most {} parts", most_segments);
  for (const std::string_view segment : split(path, '/')) path_.push_back(percent_decode(segment));
  query_ = Query(query);
}

Task<> Exchange::invite_body() {
  if (body_done() || lower_case(head().field("expect")) != "100-continue") co_return;
  co_await connection_.write(status_line(100) + "\r\n", after(reply_patience));
}

Task<std::string> Exchange::read_body(size_t limit) {
  co_await invite_body();
  co_return co_await reader_.read_body(limit, after(request_patience));
}

Task<> Exchange::wait_for_hangup() {
  // What arrives meanwhile is the next request, and stays in the buffer.
  while (connection_.buffered().size() <= HttpHead::largest) {
    if (co_await connection_.fill() != Connection::Filled::more) break;
  }
}

Task<> Exchange::until_hangup(Task<> work, std::function<void()> end_work) {
  return together(std::move(work), wait_for_hangup(), [this, end_work = std::move(end_work)] {
    end_work();
    connection_.interrupt_reading();
  });
}

void Exchange::defer_head(int status, std::string_view type, const HttpFields& fields) {
  answered_ = true;
  status_ = status;
  announced_close_ = !can_reuse();
  connection_.defer(fmt::format("{}Content-Type: {}\r\nX-Content-Type-Options: nosniff\r\n{}{}\r\n",
                                status_line(status), type, format_fields(fields),
                                announced_close_ ? "Connection: close\r\n" : ""));
}

Task<> Exchange::reply(int status, std::string_view type, std::string body, HttpFields fields) {
  fields.emplace_back("Content-Length", std::to_string(body.size()));
  defer_head(status, type, fields);
  if (head().method == "HEAD") body.clear();
  delivered_ = co_await connection_.write(body, after(reply_patience));
}

void Exchange::begin_stream(int status, std::string_view type, std::optional<std::uint64_t> length, HttpFields fields) {
  streaming_ = true;
  chunked_ = !length && head().knows_chunks;
  unsent_length_ = length;
  if (length) fields.emplace_back("Content-Length", std::to_string(*length));
  if (chunked_) fields.emplace_back("Transfer-Encoding", "chunked");
  defer_head(status, type, fields);
}

Task<bool> Exchange::stream(std::string_view piece) {
  if (piece.size() > unsent_length_.value_or(UINT64_MAX))
    fail(Fault::conflict, "the body is longer than was announced");
  if (unsent_length_) *unsent_length_ -= piece.size();
  if (chunked_) connection_.defer(fmt::format("{:x}\r\n{}\r\n", piece.size(), piece));
  co_return delivered_ = co_await connection_.write(chunked_ ? "" : piece);
}

Task<bool> Exchange::stream_line(std::string json, std::string_view type) {
  if (!answered_) begin_stream(200, type);
  co_return co_await stream(json += '\n');
}

Task<> Exchange::end_stream() {
  const bool has_body = head().method != "HEAD";
  if (has_body && unsent_length_ > 0U) fail(Fault::conflict, "the body is shorter than was announced");
  streaming_ = false;
  delivered_ = co_await connection_.write(chunked_ && has_body ? "0\r\n\r\n" : "", after(reply_patience));
}

bool Exchange::asks_for_upgrade(std::string_view protocol) const {
  return lower_case(head().field("upgrade")) == protocol && body_done();
}

Task<> Exchange::demand_upgrade(std::string_view protocol) {
  return reply(426, text_type, "this route needs an upgrade\n", {{"Upgrade", std::string(protocol)}});
}

Connection& Exchange::upgrade(std::string_view protocol, const HttpFields& fields) {
  connection_.defer(
      fmt::format("{}Connection: Upgrade\r\nUpgrade: {}\r\n{}\r\n", status_line(101), protocol, format_fields(fields)));
  return take_over();
}

Connection& Exchange::take_over() {
  answered_ = true;
  return connection_;
}

}  // namespace berth
