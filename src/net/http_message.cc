#include "net/http_message.h"

#include <boost/beast/http/basic_parser.hpp>
#include <boost/beast/http/status.hpp>

#include <algorithm>
#include <array>

#include "base/text.h"

namespace berth {

namespace http = boost::beast::http;
using boost::beast::error_code;

class HttpReader::Parser {
 public:
  virtual ~Parser() = default;
  virtual size_t feed(std::string_view bytes, error_code& error) = 0;
  virtual void feed_end(error_code& error) = 0;

  HttpHead head;
  std::string_view body;
  std::uint64_t declared_length = 0;
  bool head_done = false;
  bool done = false;
};

namespace {

constexpr size_t most_fields = 1000;

template <bool IsRequest>
class BeastParser final : public HttpReader::Parser, http::basic_parser<IsRequest> {
 public:
  BeastParser() {
    this->header_limit(HttpHead::largest);
    this->body_limit(boost::none);
  }
  size_t feed(std::string_view bytes, error_code& error) override {
    return this->put(boost::asio::const_buffer(bytes.data(), bytes.size()), error);
  }
  void feed_end(error_code& error) override { this->put_eof(error); }

 private:
  using Text = boost::beast::string_view;

  void on_request_impl(http::verb, Text method, Text target, int version, error_code&) override {
    head.method = method;
    head.target = target;
    head.knows_chunks = version >= 11;
  }
  void on_response_impl(int status, Text, int, error_code&) override { head.status = status; }
  void on_field_impl(http::field, Text name, Text value, error_code& error) override {
    if (head.fields.size() >= most_fields) error = http::error::header_limit;
    if (!head_done) head.fields.emplace_back(lower_case(name), value);
  }
  void on_header_impl(error_code&) override {
    head_done = true;
    head.keep_alive = this->keep_alive();
    declared_length = this->content_length().value_or(0);
  }
  void on_body_init_impl(const boost::optional<std::uint64_t>&, error_code&) override {}
  size_t on_body_impl(Text piece, error_code&) override { return (body = piece).size(); }
  void on_chunk_header_impl(std::uint64_t, Text, error_code&) override {}
  size_t on_chunk_body_impl(std::uint64_t, Text piece, error_code&) override { return (body = piece).size(); }
  void on_finish_impl(error_code&) override { done = true; }
};

struct StatusOfFault {
  Fault fault;
  int status;
};

constexpr std::array<StatusOfFault, 10> statuses{{{Fault::invalid, 400},
                                                  {Fault::unauthorized, 401},
                                                  {Fault::forbidden, 403},
                                                  {Fault::not_found, 404},
                                                  {Fault::stalled, 408},
                                                  {Fault::conflict, 409},
                                                  {Fault::too_large, 413},
                                                  {Fault::disconnected, 502},
                                                  {Fault::unavailable, 503},
                                                  {Fault::timed_out, 504}}};

}  // namespace

std::string_view HttpHead::field(std::string_view name) const {
  for (const auto& [key, value] : fields) {
    if (key == name) return value;
  }
  return {};
}

HttpReader::HttpReader(Connection& connection, Kind kind) : connection_(connection) {
  if (kind == Kind::request) {
    parser_ = std::make_unique<BeastParser<true>>();
  } else {
    parser_ = std::make_unique<BeastParser<false>>();
  }
}

HttpReader::~HttpReader() = default;

const HttpHead& HttpReader::head() const { return parser_->head; }
bool HttpReader::head_done() const { return parser_->head_done; }
bool HttpReader::done() const { return parser_->done; }

Task<> HttpReader::advance(Time deadline) {
  error_code error = http::error::need_more;
  if (!connection_.buffered().empty()) connection_.take(parser_->feed(connection_.buffered(), error));
  if (!error) co_return;
  if (error == http::error::header_limit || connection_.buffered().size() > HttpHead::largest) {
    fail(Fault::too_large, "the first line and headers are limited to {} bytes and {} fields", HttpHead::largest,
         most_fields);
  }
  if (error != http::error::need_more) fail(Fault::invalid, "malformed HTTP: {}", error.message());

  const Connection::Filled filled = co_await connection_.fill(deadline);
  if (filled == Connection::Filled::more) co_return;
  if (filled == Connection::Filled::late) {
    fail(Fault::stalled, "the {} did not arrive in time", head_done() ? "body" : "headers");
  }
  if (head_done()) parser_->feed_end(error);
  if (error) fail(Fault::disconnected, "the connection closed before the message was whole");
}

Task<> HttpReader::read_head(Time deadline) {
  while (!head_done()) co_await advance(deadline);
}

Task<std::string_view> HttpReader::read_some(Time deadline) {
  parser_->body = {};
  while (parser_->body.empty() && !done()) co_await advance(deadline);
  co_return parser_->body;
}

Task<std::string> HttpReader::read_body(size_t limit, Time deadline) {
  std::string body;
  while (std::max<std::uint64_t>(body.size(), parser_->declared_length) <= limit) {
    if (done()) co_return body;
    body += co_await read_some(deadline);
  }
  fail(Fault::too_large, "the body is limited to {} bytes", limit);
}

std::string format_fields(const HttpFields& fields) {
  std::string text;
  for (const auto& [name, value] : fields) {
    if (value.find_first_of("\r\n") != std::string::npos) fail(Fault::invalid, "the {} header has a line break", name);
    text.append(name).append(": ").append(value).append("\r\n");
  }
  return text;
}

std::string status_line(int status) {
  return fmt::format("HTTP/1.1 {} {}\r\n", status, std::string_view(obsolete_reason(http::int_to_status(status))));
}

int http_status(Fault fault) {
  const auto* known = std::ranges::find(statuses, fault, &StatusOfFault::fault);
  return known != statuses.end() ? known->status : 500;
}

Fault fault_of_status(int status) {
  const auto* known = std::ranges::find(statuses, status, &StatusOfFault::status);
  return known != statuses.end() ? known->fault : Fault::failed;
}

}  // namespace berth
