#include "cli/session_choice.h"

#include "base/text.h"
#include "cli/arguments.h"
#include "session/key.h"

namespace berth {

Task<std::string> choose_session(Client& client, std::string given) {
  if (given.empty()) throw UsageError("give a session's id; berth session list shows them");
  if (given.size() == 36 && session_key_in(given, given)) co_return given;

  const auto [sandbox, name] = cut(given, '/');
  auto sessions = co_await (name.empty() ? client.sessions() : client.sessions(std::string(sandbox)));
  std::erase_if(sessions, [&](const SessionView& session) {
    return name.empty() ? !session.session_id.starts_with(given) && session.command_id != given
                        : session.session_name != name;
  });
  if (sessions.empty()) fail(Fault::not_found, "there is no session {}", given);
  if (sessions.size() > 1 && name.empty()) {
    throw UsageError(fmt::format("{} sessions begin with {}; give more", sessions.size(), given));
  }
  co_return sessions.back().session_id;  // A name may have been used before.
}

}  // namespace berth
