#include "daemon/api/visit.h"

#include "base/text.h"

namespace berth {
namespace {

bool is_refusal(int status) { return status == 401 || status == 403; }

}  // namespace

std::string program_of(std::string_view first_argument) {
  return std::string(first_argument.substr(0, first_argument.find_first_of(" \t\n=")));
}

Visit::Visit(Activity& activity, const Exchange& exchange, const Caller& caller) : activity_(&activity) {
  const HttpHead& head = exchange.head();
  const std::string_view label = head.field("x-grain-client");
  common_.source = (label.empty() ? head.field("user-agent") : label).substr(0, Activity::longest_text);
  common_.method = head.method;
  common_.path = cut(head.target, '?').first.substr(0, Activity::longest_text);
  common_.actor = caller.actor;
  if (!caller.token->id.empty()) common_.token_id = caller.token->id;
  if (!caller.address.empty()) common_.address = caller.address;
}

void Visit::record(int status, std::string_view reason) {
  if (std::exchange(recorded_, true) || (action.empty() && !is_refusal(status))) return;
  note(action.empty() ? "request" : action, status, reason);
}

void Visit::note(std::string_view further_action, int status, std::string_view reason) const {
  ActivityEntry entry = common_;
  entry.action = further_action;
  entry.target = target;
  entry.detail = detail;
  entry.duration_ms = since(began_).count();
  if (status >= 400) {
    entry.status = "error";
    // The other messages may quote what was sent.
    entry.detail = fmt::format("{}{}{}", status, is_refusal(status) ? ": " : "", is_refusal(status) ? reason : "");
  }
  activity_->record(std::move(entry), is_refusal(status) ? Activity::Kind::refusal : Activity::Kind::deed);
}

}  // namespace berth
