#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "base/error.h"
#include "net/connection.h"

namespace berth {

using HttpFields = std::vector<std::pair<std::string, std::string>>;

struct HttpHead {
  static constexpr size_t largest = size_t{1} << 20;

  // Empty if there is none. Give the name in lower case.
  [[nodiscard]] std::string_view field(std::string_view name) const;

  std::string method;  // Of a request, like the target.
  std::string target;
  int status = 0;  // Of a reply.
  HttpFields fields;
  bool keep_alive = false;
  bool knows_chunks = false;  // False for HTTP/1.0.
};

// Reads one request or reply off a connection, and not a byte more.
class HttpReader {
 public:
  enum class Kind : std::uint8_t { request, reply };

  HttpReader(Connection& connection, Kind kind);
  ~HttpReader();

  // All three fail if the message is malformed, too large, cut short or late.
  Task<> read_head(Time deadline);

  // The next piece of the body, valid until the next read; empty at its end.
  Task<std::string_view> read_some(Time deadline);
  Task<std::string> read_body(size_t limit, Time deadline);

  [[nodiscard]] const HttpHead& head() const;
  [[nodiscard]] bool head_done() const;
  [[nodiscard]] bool done() const;

  class Parser;

 private:
  Task<> advance(Time deadline);

  Connection& connection_;
  std::unique_ptr<Parser> parser_;
};

// "Name: value\r\n" for each. Fails if a value would break out of its line.
std::string format_fields(const HttpFields& fields);
std::string status_line(int status);

int http_status(Fault fault);
Fault fault_of_status(int status);

}  // namespace berth
