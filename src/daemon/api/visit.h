#pragma once

#include <memory>
#include <string>

#include "daemon/activity.h"
#include "daemon/token.h"
#include "net/exchange.h"

namespace berth {

struct Caller {
  std::shared_ptr<const Token> token;
  std::string actor;  // token:NAME, uid:NUMBER, token-file or unknown.
  std::string address;
};

// All that the log tells of a command. A whole command line may have been given in its place.
std::string program_of(std::string_view first_argument);

// One request, as the activity log tells of it. A copy can go on telling after the request is over.
class Visit {
 public:
  Visit(Activity& activity, const Exchange& exchange, const Caller& caller);

  // Makes the request's own entry, unless that is done. A handler that goes on for long calls it early.
  void record(int status = 200, std::string_view reason = {});
  // Makes a further one.
  void note(std::string_view further_action, int status = 200, std::string_view reason = {}) const;

  std::string action;  // Without one, only a refusal is recorded.
  std::string target;
  std::string detail;  // Never arguments, variables or content, any of which may be secret.

 private:
  Activity* activity_;
  ActivityEntry common_;
  Time began_ = Clock::now();
  bool recorded_ = false;
};

}  // namespace berth
