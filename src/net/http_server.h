#pragma once

#include <functional>
#include <string>
#include <vector>

#include "net/exchange.h"

namespace berth {

// Routes, and how their failures are worded. A handler that throws gets the status of its Fault.
class HttpServer {
 public:
  using Handler = std::function<Task<>(Exchange&)>;
  using ReportError = std::function<Task<>(Exchange&, int status, const std::string& message)>;

  // Sees each request before it is routed, and throws to refuse it.
  using Gate = std::function<void(Exchange&)>;

  // How long a connection may sit between requests.
  static constexpr Duration idle_patience = std::chrono::minutes(2);

  explicit HttpServer(ReportError report_error) : report_error_(std::move(report_error)) {}

  // In the pattern, * stands for one segment: "/vms/*/exec". A GET route also answers HEAD.
  void route(std::string_view method, std::string_view pattern, Handler handler);

  Task<> serve(Connection& connection, Gate gate) const;

 private:
  struct Route {
    std::string method;
    std::vector<std::string> pattern;
    Handler handler;
  };

  Task<> answer(Exchange& exchange, const Gate& gate) const;
  Task<> dispatch(Exchange& exchange) const;

  ReportError report_error_;
  std::vector<Route> routes_;
};

}  // namespace berth
