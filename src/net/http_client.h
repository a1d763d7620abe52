#pragma once

#include <string>

#include "net/http_message.h"

namespace berth {

struct HttpRequest {
  std::string method = "GET";
  std::string target;
  std::string host = "localhost";
  HttpFields fields;
  std::string body;
  std::string upgrade;  // A protocol to switch to. The body is then its first bytes, sent without waiting for the 101.
  size_t largest_reply = size_t{32} << 20;
  std::function<void(std::string_view)>
      on_body;  // If given, it gets a 200's body as that comes, for any length of time.
};

struct HttpReply {
  HttpHead head;
  std::string body;
};

// Fails with Fault::disconnected or Fault::timed_out if no whole reply comes, naming `peer`.
Task<HttpReply> send_request(Connection& connection, const HttpRequest& request, std::string_view peer, Time deadline);

}  // namespace berth
