#include "daemon/transcript/transcripts.h"

#include <algorithm>
#include <filesystem>

#include "attach/agent_client.h"
#include "base/file.h"
#include "base/log.h"
#include "base/text.h"
#include "daemon/api/found_session.h"
#include "protocol/socket_messages.h"
#include "session/key.h"

namespace berth {
namespace {

std::string id_of(const Transcript& transcript) {
  return public_session_id(transcript.record().sandbox_id, transcript.record().session.key);
}

bool lacks_reader(const Transcript& transcript) { return !transcript.followed() && !transcript.record().closed; }

TranscriptRecord first_record(const Sandbox& sandbox, const SessionInfo& info) {
  return {.sandbox_id = sandbox.record().id,
          .sandbox_name = sandbox.record().name,
          .session = {.key = info.key,
                      .name = info.name,
                      .argv = info.argv,
                      .terminal = info.terminal,
                      .detached = info.detached,
                      .pid = info.pid,
                      .started_at = info.started_at}};
}

// A session or a sandbox that has gone meanwhile is no fault.
void log_unless_gone(const std::exception& error) {
  if (fault_of(error) == Fault::failed) log::error("cannot keep a transcript", {{"error", error.what()}});
}

}  // namespace

Transcripts::Transcripts(Loop& loop, std::string folder, Events& events, TranscriptLimits limits)
    : loop_(loop), folder_(std::move(folder)), events_(events), limits_(limits) {
  make_folder(folder_, 0700);
  for (const auto& entry : std::filesystem::directory_iterator(folder_)) {
    std::filesystem::path path = entry.path();
    if (path.extension() != ".json") continue;
    TranscriptRecord record;
    try {
      record = from_json<TranscriptRecord>(read_file(path, 16 * small_file_limit));
    } catch (const std::exception& error) {
      log::error("cannot read a transcript's record", {{"path", path}, {"error", error.what()}});
      continue;
    }
    if (record.version > TranscriptRecord::current_version)
      fail(Fault::failed, "{} is from a newer berth; upgrade", path.string());
    const std::string id = path.stem();
    all_[id] = std::make_shared<Transcript>(loop_, path.replace_extension(), limits_.each, std::move(record));
  }
}

std::shared_ptr<Transcript> Transcripts::find(const std::string& id) const {
  const auto found = all_.find(id);
  return found != all_.end() ? found->second : nullptr;
}

void Transcripts::publish(const Transcript& transcript, Event event) {
  event.sandbox = transcript.record().sandbox_name;
  event.instance_id = transcript.record().sandbox_id;
  event.session_id = id_of(transcript);
  events_.publish(std::move(event));
}

std::vector<std::shared_ptr<Transcript>> Transcripts::unclosed_of(const Sandbox& sandbox) const {
  std::vector<std::shared_ptr<Transcript>> found;
  for (const auto& [id, transcript] : all_) {
    const TranscriptRecord& record = transcript->record();
    if (!record.closed && record.sandbox_id == sandbox.record().id) found.push_back(transcript);
  }
  return found;
}

Task<> Transcripts::follow(std::shared_ptr<Sandbox> sandbox, std::string key) {
  Fault fault = Fault::failed;
  try {
    co_return co_await attach_reader(sandbox, key);
  } catch (const std::exception& error) {
    fault = fault_of(error);
    log_unless_gone(error);
  }
  const auto transcript = find(FoundSession{sandbox, key}.id());
  if (!transcript || !lacks_reader(*transcript)) co_return;
  if (fault != Fault::not_found && fault != Fault::conflict) co_return loop_.spawn(follow_later(sandbox, transcript));
  try {
    // The session went unseen, or with its machine.
    co_await transcript->update([](TranscriptRecord& record) { record.closed = true; });
  } catch (const std::exception& error) {
    log_unless_gone(error);
  }
}

Task<> Transcripts::attach_reader(std::shared_ptr<Sandbox> sandbox, std::string key) {
  const FoundSession session{sandbox, key};
  auto known = find(session.id());
  if (known && !lacks_reader(*known)) co_return co_await known->wait_for_reader();
  const SessionInfo info = co_await session.info();
  known = find(session.id());
  if (known && !lacks_reader(*known)) co_return co_await known->wait_for_reader();
  if ((!info.terminal && !info.detached) || (info.outcome && !info.outcome->started())) co_return;

  auto transcript = known;
  if (!known) {
    transcript = all_[session.id()] =
        std::make_shared<Transcript>(loop_, folder_ + "/" + session.id(), limits_.each, first_record(*sandbox, info));
    publish(*transcript, {.type = "session.started"});
  }
  try {
    const OpenRequest request{.position = co_await transcript->begin_following(), .view = View::archive};
    const auto machine = sandbox->running_machine();
    auto agent = co_await dial_session(machine->link(), key, encode_frame(FrameType::open, to_json(request)));
    loop_.spawn(read_to_end(sandbox, transcript, std::move(agent)));
  } catch (...) {
    transcript->give_up();
    throw;
  }
}

// A machine that was made for one session stays until it hears this.
Task<> Transcripts::report_if_archived(std::shared_ptr<Sandbox> sandbox) const {
  const std::string& key = sandbox->record().sole_session;
  const auto transcript = key.empty() ? nullptr : find(FoundSession{sandbox, key}.id());
  if (!transcript || !transcript->record().closed || transcript->followed()) co_return;
  try {
    const auto machine = sandbox->running_machine();
    co_await ask_agent(machine->link(), {.method = "POST", .target = "/archived"});
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): it has ended, or `follow_all` comes when it answers again.
  }
}

// The disk may have been full, and the agent's log holds the rest for a while.
Task<> Transcripts::follow_later(std::shared_ptr<Sandbox> sandbox, std::shared_ptr<Transcript> transcript) {
  if (co_await transcript->back_off()) co_await follow(sandbox, transcript->record().session.key);
}

Task<> Transcripts::read_to_end(std::shared_ptr<Sandbox> sandbox, std::shared_ptr<Transcript> transcript,
                                std::shared_ptr<Connection> agent) {
  if (transcript->record().session.terminal) loop_.spawn(report_prompts(sandbox, transcript, agent));
  try {
    co_await transcript->update([](TranscriptRecord&) {});
    co_await transcript->follow(*agent,
                                [&] { return sandbox->status() == SandboxStatus::suspended || sandbox->hangs(); });
    const auto& outcome = transcript->record().session.outcome;
    if (transcript->record().closed)
      publish(*transcript,
              {.type = "session.ended", .exit_code = outcome ? std::optional(exit_status(*outcome)) : std::nullopt});
  } catch (const std::exception& error) {
    log_unless_gone(error);
  }
  transcript->give_up();
  agent = nullptr;
  events_.changed().notify_all();
  used_.notify_all();
  loop_.spawn(transcript->record().closed ? report_if_archived(sandbox) : follow_later(sandbox, transcript));
}

// Only while somebody listens, since the kernel has to be asked again and again.
Task<> Transcripts::report_prompts(std::shared_ptr<Sandbox> sandbox, std::shared_ptr<Transcript> transcript,
                                   std::weak_ptr<Connection> reader) {
  const FoundSession session{sandbox, transcript->record().session.key};
  for (ScreenFrames screens; !reader.expired();) {
    if (!events_.has_listeners() || sandbox->status() != SandboxStatus::running) {
      screens = {};
      co_await events_.changed().wait();
      continue;
    }
    try {
      const auto agent = co_await session.connect();
      for (const OrchestratorFrame& frame :
           screens.frames_for((co_await session.drive(*agent, screens.request())).screen)) {
        if (frame.type == "prompt_detected")
          publish(*transcript, {.type = "session.waiting_for_input", .text = frame.prompt_text});
        if (frame.type == "attention") publish(*transcript, {.type = "session.attention", .text = frame.message});
      }
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): if the session has gone, its reader ends this loop.
    }
    co_await sleep_for(2 * ScreenFrames::interval);
  }
}

Task<> Transcripts::follow_known(std::shared_ptr<Sandbox> sandbox) {
  for (const auto& transcript : unclosed_of(*sandbox)) co_await follow(sandbox, transcript->record().session.key);
}

bool Transcripts::may_have_unknown(const SandboxRecord& sandbox) const {
  return sandbox.started_at <= began_at_ && !listed_.contains(sandbox.id);
}

Task<> Transcripts::follow_all(std::shared_ptr<Sandbox> sandbox) {
  co_await follow_known(sandbox);
  try {
    for (const SessionView& session : co_await sandbox->sessions({})) {
      if (session.has_screen || session.detached) co_await follow(sandbox, session.command_id);
    }
    if (may_have_unknown(sandbox->record())) listed_.insert(sandbox->record().id);
  } catch (const std::exception& error) {
    log_unless_gone(error);
  }
  co_await report_if_archived(sandbox);
}

Task<> Transcripts::save_last_screens(std::shared_ptr<Sandbox> sandbox) {
  co_await (may_have_unknown(sandbox->record()) ? follow_all(sandbox) : follow_known(sandbox));
  try {
    for (const auto& transcript : unclosed_of(*sandbox)) {
      const FoundSession session{sandbox, transcript->record().session.key};
      if (transcript->followed()) co_await transcript->close_with(session.text());
    }
  } catch (const std::exception& error) {
    log_unless_gone(error);
  }
}

Task<> Transcripts::flush() {
  for (const All all = all_; const auto& [id, transcript] : all) {
    try {
      co_await transcript->catch_up(0);
    } catch (const std::exception& error) {
      log_unless_gone(error);
    }
  }
}

Task<> Transcripts::remove(std::string id) {
  const auto transcript = find(id);
  all_.erase(id);
  if (transcript) co_await transcript->remove();
  used_.notify_all();
}

Task<size_t> Transcripts::remove_all(std::function<bool(const TranscriptRecord&)> is_chosen) {
  size_t count = 0;
  for (const All all = all_; const auto& [id, transcript] : all) {
    if (!is_chosen(transcript->record())) continue;
    co_await remove(id);
    ++count;
  }
  co_return count;
}

Task<> Transcripts::hand_down(std::shared_ptr<Sandbox> parent, SandboxRecord child) {
  for (const auto& original : unclosed_of(*parent)) {
    TranscriptRecord record = original->record();
    record.sandbox_id = child.id;
    record.sandbox_name = child.name;
    record.session.detached = true;
    const std::string id = public_session_id(child.id, record.session.key);
    const auto copy = all_[id] = std::make_shared<Transcript>(loop_, folder_ + "/" + id, limits_.each, record);
    co_await copy->update([](TranscriptRecord&) {});
    co_await original->copy_to(*copy);
  }
}

Task<> Transcripts::prune(std::function<bool(const std::string&)> sandbox_exists) {
  std::vector<std::shared_ptr<Transcript>> by_claim;
  by_claim.reserve(all_.size());
  for (const auto& [id, transcript] : all_) by_claim.push_back(transcript);
  // Those that go on cannot be removed, so they are counted first.
  std::ranges::sort(by_claim, std::greater(), [](auto& transcript) {
    return std::pair(!transcript->record().closed, transcript->record().session.started_at);
  });

  constexpr std::uint64_t least_size = 64 << 10;  // Which bounds their number.
  for (std::uint64_t total = 0; const auto& transcript : by_claim) {
    const TranscriptRecord& record = transcript->record();
    if (record.orphaned_at == 0 && !sandbox_exists(record.sandbox_id)) {
      co_await transcript->update([](TranscriptRecord& changed) {
        changed.orphaned_at = unix_ms();
        changed.closed = true;
      });
    }
    total += std::max(least_size, co_await loop_.offload([&] { return transcript->archive().size(); }));
    const bool expired = record.orphaned_at != 0 && Duration(unix_ms() - record.orphaned_at) > kept_without_sandbox;
    if (record.closed && !transcript->followed() && (expired || total > limits_.all))
      co_await remove(id_of(*transcript));
  }
}

}  // namespace berth
