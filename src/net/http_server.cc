#include "net/http_server.h"

#include <algorithm>

#include "base/log.h"
#include "base/text.h"

namespace berth {
namespace {

using namespace std::chrono_literals;

// Closing with bytes unread resets the connection, which can destroy a reply that the client has not read yet.
Task<> linger(Connection& connection) {
  connection.stream().end_writing();
  const Time deadline = after(30s);
  do {
    connection.take(connection.buffered().size());
  } while (Clock::now() < deadline && co_await connection.fill(after(2s)) == Connection::Filled::more);
}

bool matches(const std::vector<std::string>& pattern, const std::vector<std::string>& path) {
  return std::ranges::equal(pattern, path, [](auto& wanted, auto& given) { return wanted == "*" || wanted == given; });
}

}  // namespace

void HttpServer::route(std::string_view method, std::string_view pattern, Handler handler) {
  const auto segments = split(pattern, '/');
  routes_.push_back({std::string(method), {segments.begin(), segments.end()}, std::move(handler)});
}

Task<> HttpServer::serve(Connection& connection, Gate gate) const {
  for (Duration patience = Exchange::request_patience; co_await connection.fill_to(1, after(patience));) {
    Exchange exchange(connection);
    co_await answer(exchange, gate);
    connection.resume_reading();
    if (!exchange.reusable()) co_return co_await linger(connection);
    patience = idle_patience;
  }
}

Task<> HttpServer::answer(Exchange& exchange, const Gate& gate) const {
  int status = 0;
  std::string message;
  try {
    co_await exchange.read_head();
    gate(exchange);
    co_return co_await dispatch(exchange);
  } catch (const std::exception& error) {
    const Fault fault = fault_of(error);
    status = fault == Fault::too_large && !exchange.head_done() ? 431 : http_status(fault);
    message = to_valid_utf8(error.what());
  }
  if (status == 500) log::error("request failed", {{"path", join(exchange.path(), "/")}, {"error", message}});
  if (!exchange.answered()) co_await report_error_(exchange, status, message);
}

Task<> HttpServer::dispatch(Exchange& exchange) const {
  const std::string_view given = exchange.head().method;
  const std::string_view method = given == "HEAD" ? "GET" : given;
  std::vector<std::string> allowed;
  for (const Route& route : routes_) {
    if (!matches(route.pattern, exchange.path())) continue;
    if (route.method == method) return route.handler(exchange);
    allowed.push_back(route.method);
  }
  if (allowed.empty()) return exchange.reply(404, text_type, "404 page not found\n");
  return exchange.reply(405, text_type, "method not allowed\n", {{"Allow", join(allowed, ", ")}});
}

}  // namespace berth
