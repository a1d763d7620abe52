#pragma once

#include "attach/attachment.h"
#include "link/link.h"
#include "net/http_client.h"

namespace berth {

// One request to an agent on a stream of its own. Gives the body, and fails unless the status is 2xx.
Task<std::string> ask_agent(Link& link, HttpRequest request);
// The same on a stream that the caller may close to give up, for a request that takes time.
Task<std::string> ask_agent(Connection& connection, HttpRequest request, Duration takes);

// What a SessionDialer does, straight to an agent.
Task<std::unique_ptr<Connection>> dial_session(Link& link, std::string key, std::string opening);

}  // namespace berth
