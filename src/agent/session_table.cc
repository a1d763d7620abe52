#include "agent/session_table.h"

#include "base/units.h"

#include <algorithm>

namespace berth {

// A machine that was made for one session is never started again, so nothing can have run before it.
SessionTable::SessionTable(const SessionContext& context)
    : context_(context),
      epoch_began_(context.settings.guest.sole_session.empty() ? Clock::now() : after(-longest_duration)) {}

std::shared_ptr<Session> SessionTable::open(const std::string& key, OpenRequest& request) {
  if (!request.start || sessions_.contains(key) || request.epoch.value_or(epoch_) != epoch_) return get(key);
  validate(*request.start);

  const std::string& name = request.start->name;
  const auto has_name = [&](const auto& entry) {
    return entry.second->record().command.name == name && !entry.second->record().outcome;
  };
  if (!name.empty() && std::ranges::any_of(sessions_, has_name)) fail(Fault::conflict, "the name {} is in use", name);
  if (stopping_) fail(Fault::conflict, "the sandbox is stopping");
  if (running_ >= most_running) fail(Fault::unavailable, "at most {} commands can run at once", most_running);

  auto session = std::make_shared<Session>(context_, key, std::move(*request.start));
  sessions_[key] = session;
  ++running_;
  sole_session_started_ |= key == context_.settings.guest.sole_session;
  context_.loop.spawn(run(session));
  return session;
}

std::shared_ptr<Session> SessionTable::get(const std::string& key) const {
  const auto found = sessions_.find(key);
  if (found == sessions_.end()) fail(Fault::not_found, "no such session; the sandbox may have restarted since");
  return found->second;
}

Task<std::vector<SessionInfo>> SessionTable::list() const {
  std::vector<SessionInfo> infos;
  infos.reserve(sessions_.size());
  // A copy, since the table may change while one is described.
  for (const auto sessions = sessions_; const auto& [key, session] : sessions)
    infos.push_back(co_await describe(session));
  std::ranges::sort(infos, {}, &SessionInfo::started_at);
  co_return infos;
}

Task<SessionInfo> SessionTable::describe(std::shared_ptr<Session> session) {
  const auto screen = session->has_screen() ? session->screen() : nullptr;
  if (screen) co_await screen->find_out_if_waiting();
  const SessionRecord& record = session->record();
  SessionInfo info{.key = record.key,
                   .name = record.command.name,
                   .argv = record.command.argv,
                   .terminal = record.command.terminal.has_value(),
                   .detached = record.command.detached,
                   .pid = record.pid,
                   .started_at = record.created_at,
                   .outcome = record.outcome,
                   .log_end = record.log.end,
                   .readers = session->members(),
                   .waiting_for_input = screen && screen->waits_for_input()};
  // A few long command lines or titles must not make the list too large to fetch.
  size_t room = 1024;
  std::erase_if(info.argv, [&](std::string& argument) {
    if (room == 0) return true;
    argument.resize(std::min(argument.size(), room));
    room -= std::min(room, argument.size() + 1);
    return false;
  });
  if (screen && !screen->terminal().title().empty()) info.title = screen->terminal().title().substr(0, 256);
  co_return info;
}

Task<> SessionTable::remove(std::string key) {
  const auto session = get(key);
  session->request_stop(StopCause::requested);
  co_await outcome_of(session);
  std::erase(ended_, session);
  sessions_.erase(key);
  changed_.notify_all();
}

Task<Outcome> SessionTable::outcome_of(std::shared_ptr<Session> session) {
  while (!session->record().outcome) co_await changed_.wait();
  co_return *session->record().outcome;
}

void SessionTable::note_archived() {
  sole_session_archived_ = true;
  changed_.notify_all();
}

void SessionTable::release(const std::string& key) {
  const auto found = sessions_.find(key);
  if (found == sessions_.end() || !found->second->record().outcome) return;
  const Command& command = found->second->record().command;
  // A terminal's last screen stays for whoever watches it, but is owed to nobody now.
  if (command.terminal) found->second->detach();
  if (command.detached) return;
  std::erase(ended_, found->second);
  sessions_.erase(found);
}

void SessionTable::stream_closed() {
  --streams_;
  changed_.notify_all();
}

Task<> SessionTable::run(std::shared_ptr<Session> session) {
  co_await session->run();
  --running_;
  ended_.push_back(std::move(session));
  trim();
  changed_.notify_all();
}

void SessionTable::trim() {
  const size_t budget = std::min<size_t>(most_ended_log_bytes, context_.settings.guest.memory_bytes / 8);
  size_t held = 0;
  for (const auto& session : ended_) held += session->memory_held();
  size_t count = ended_.size();
  std::erase_if(ended_, [&](const std::shared_ptr<Session>& session) {
    // A controller that is here, or may yet come back, is owed every byte.
    if (!session->record().command.detached && Clock::now() < session->abandoned_at()) return false;
    if (held > budget) {
      held -= session->memory_held();
      session->drop_output();
    }
    if (count <= most_ended) return false;
    --count;
    epoch_ = random_hex(16);
    epoch_began_ = std::max(epoch_began_, after(Duration(session->record().created_at - unix_ms() + 2)));
    sessions_.erase(session->record().key);
    return true;
  });
}

Task<> SessionTable::wait_until_done_with(std::string key) {
  // The user data may run first, for any time.
  const Duration patience(context_.settings.guest.abandon_after_ms);
  while (!sole_session_started_) {
    if (!co_await changed_.wait(after(patience)) && !sole_session_started_ && running_ == 0) co_return;
  }
  while (sessions_.contains(key)) {
    const auto session = get(key);
    const SessionRecord& record = session->record();
    // The log is the only copy of what no daemon has read yet.
    const bool has_transcript = (record.command.detached || record.command.terminal) && record.pid != 0;
    const bool over = record.outcome && (!has_transcript || !record.outcome->started() || sole_session_archived_);
    if (over && (record.command.detached ? streams_ == 0 : Clock::now() >= session->abandoned_at())) break;
    co_await changed_.wait(over ? session->abandoned_at() : never);
  }
}

void SessionTable::revoke_leases() {
  for (const auto& [key, session] : sessions_) session->lease().revoke();
}

void SessionTable::stop_all() {
  stopping_ = true;
  for (const auto& [key, session] : sessions_) session->request_stop(StopCause::shutdown);
}

Task<> SessionTable::wait_until_idle(Time deadline) {
  while ((running_ > 0 || streams_ > 0) && co_await changed_.wait(deadline)) continue;
}

}  // namespace berth
