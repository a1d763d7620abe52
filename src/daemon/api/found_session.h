#pragma once

#include <memory>
#include <string>

#include "daemon/api/api.h"
#include "protocol/terminal_messages.h"

namespace berth {

// A session that a request names, and the calls to its agent. What that answers is parsed, since it is not trusted.
struct FoundSession {
  // By its public id, or its key. Fails with Fault::not_found.
  static Task<FoundSession> find(const Api& api, std::string id);

  [[nodiscard]] std::string id() const;
  [[nodiscard]] Task<std::unique_ptr<Connection>> connect() const;
  // `rest` follows /sessions/KEY.
  [[nodiscard]] Task<std::string> ask(std::string method, std::string rest) const;
  [[nodiscard]] Task<SessionInfo> info() const;
  [[nodiscard]] Task<Snapshot> snapshot(bool with_ansi) const;
  [[nodiscard]] Task<ScreenText> text() const;
  // Closing the connection ends the wait.
  Task<DriveReply> drive(Connection& agent, DriveRequest request) const;

  std::shared_ptr<Sandbox> sandbox;
  std::string key;
};

}  // namespace berth
