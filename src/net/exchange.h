#pragma once

#include <any>
#include <functional>
#include <string>
#include <vector>

#include "net/http_message.h"
#include "net/url.h"

namespace berth {

inline constexpr std::string_view json_type = "application/json";
inline constexpr std::string_view ndjson_type = "application/x-ndjson";
inline constexpr std::string_view text_type = "text/plain; charset=utf-8";

// One request, and the means to answer it in one of three ways: whole, as a stream, or by an upgrade.
class Exchange {
 public:
  // How long a client has for its headers, and again for a body that is read whole.
  static constexpr Duration request_patience = std::chrono::seconds(10);

  // How long it has to take a whole reply. A stream goes at its pace.
  static constexpr Duration reply_patience = std::chrono::seconds(60);

  explicit Exchange(Connection& connection) : connection_(connection), reader_(connection, HttpReader::Kind::request) {}

  Task<> read_head();
  [[nodiscard]] const HttpHead& head() const { return reader_.head(); }
  [[nodiscard]] bool head_done() const { return reader_.head_done(); }
  [[nodiscard]] const std::vector<std::string>& path() const { return path_; }
  [[nodiscard]] const Query& query() const { return query_; }
  [[nodiscard]] Connection& connection() { return connection_; }
  // What the server's gate found out, for the handler.
  [[nodiscard]] std::any& caller() { return caller_; }

  // Tells a client that waits for leave to send its body.
  Task<> invite_body();
  [[nodiscard]] bool body_done() const { return reader_.done(); }
  Task<std::string> read_body(size_t limit);
  Task<std::string_view> read_some(Time deadline = never) { return reader_.read_some(deadline); }

  // After the body, returns when the client hangs up or the read is interrupted.
  Task<> wait_for_hangup();
  // Runs `work`, and calls `end_work` when that is over or the client hangs up.
  Task<> until_hangup(Task<> work, std::function<void()> end_work);

  Task<> reply(int status, std::string_view type, std::string body, HttpFields fields = {});
  Task<> reply_json(std::string json, int status = 200) { return reply(status, json_type, std::move(json += '\n')); }

  // A reply whose body follows in pieces. The head goes out with the first.
  void begin_stream(int status, std::string_view type, std::optional<std::uint64_t> length = {},
                    HttpFields fields = {});
  // False once the client is gone. Both this and `end_stream` fail if the body is not of the length that was given.
  Task<bool> stream(std::string_view piece);
  // The first line begins a 200 reply of JSON lines. False once the client is gone.
  Task<bool> stream_line(std::string json, std::string_view type = ndjson_type);
  Task<> end_stream();

  [[nodiscard]] bool asks_for_upgrade(std::string_view protocol) const;

  Task<> demand_upgrade(std::string_view protocol);
  // The 101 goes out with the first write.
  Connection& upgrade(std::string_view protocol, const HttpFields& fields = {});

  // For a protocol that writes its own 101.
  Connection& take_over();

  [[nodiscard]] bool answered() const { return answered_; }
  // Of the reply; 0 before that, and after an upgrade.
  [[nodiscard]] int status() const { return status_; }
  [[nodiscard]] bool delivered() const { return delivered_; }
  [[nodiscard]] bool reusable() const { return delivered_ && !announced_close_ && !streaming_; }

 private:
  void defer_head(int status, std::string_view type, const HttpFields& fields);
  [[nodiscard]] bool can_reuse() const { return head().keep_alive && head().knows_chunks && body_done(); }

  Connection& connection_;
  HttpReader reader_;
  std::vector<std::string> path_;
  Query query_;
  std::any caller_;
  int status_ = 0;
  bool answered_ = false;
  bool announced_close_ = false;
  bool delivered_ = false;
  bool streaming_ = false;
  bool chunked_ = false;
  std::optional<std::uint64_t> unsent_length_;
};

}  // namespace berth
