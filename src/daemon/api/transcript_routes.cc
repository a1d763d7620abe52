// What sessions have printed, also after their sandboxes have gone, and the event stream.

#include "base/text.h"
#include "daemon/api/found_session.h"
#include "daemon/transcript/transcripts.h"

namespace berth {
namespace {

struct Recording {
  std::string id;
  std::shared_ptr<Transcript> transcript;
  std::optional<ScreenText> screen;  // Unless the session is over, or cannot be reached.
};

Task<Recording> recording_of(const Api& api, const Exchange& exchange) {
  Recording found{exchange.path().at(3), api.find_transcript(exchange.path().at(3))};
  for (const auto& [id, transcript] : api.transcripts.all()) {
    if (!found.transcript && transcript->record().session.key == found.id && api.find_transcript(id))
      found = {id, transcript};
  }
  if (!found.transcript || !found.transcript->record().closed) {
    try {
      const FoundSession session = co_await FoundSession::find(api, found.id);
      co_await api.transcripts.follow(session.sandbox, session.key);
      found = {session.id(), api.transcripts.find(session.id())};
      // Without a transcript, the question serves to learn why there is none.
      found.screen = co_await (found.transcript ? found.transcript->meet_screen(session.text()) : session.text());
    } catch (const Error&) {
      if (!found.transcript) throw;
    }
  }
  if (!found.transcript) fail(Fault::not_found, "only a terminal or a detached command has a transcript");
  if (!found.screen) co_await found.transcript->catch_up(0);
  api.transcripts.used().notify_all();
  co_return found;
}

Task<> search_transcript(const Api& api, Exchange& exchange) {
  const Query& query = exchange.query();
  const TranscriptQuery usual;
  const TranscriptQuery wanted{.text = query.get("q"),
                               .regex = query.is_true("regex"),
                               .ignore_case = query.is_true("ignore_case"),
                               .context = number_in_query(query, "context", usual.context),
                               .limit = number_in_query(query, "limit", usual.limit),
                               .from_seq = number_in_query(query, "from_seq", usual.from_seq),
                               .to_seq = number_in_query(query, "to_seq", usual.to_seq)};
  const Recording found = co_await recording_of(api, exchange);
  TranscriptReply reply = co_await found.transcript->search(wanted, found.screen);
  reply.session_id = found.id;
  reply.incomplete |= !found.screen && !found.transcript->record().session.outcome;
  co_await exchange.reply_json(to_json(reply));
}

Task<> read_recording(const Api& api, Exchange& exchange) {
  const Position after = number_in_query(exchange.query(), "after", 0);
  const Recording found = co_await recording_of(api, exchange);
  co_await exchange.reply(200, "application/octet-stream", co_await found.transcript->frames_after(after));
}

Task<> stream_events(const Api& api, Exchange& exchange) { return api.events.serve(exchange, api.token.sandbox_id); }

}  // namespace

std::vector<ApiRoute> transcript_routes() {
  return {{"GET", "/api/v1/sessions/*/transcript", search_transcript},
          {"GET", "/api/v1/sessions/*/recording", read_recording},
          {"GET", "/api/v1/events", stream_events}};
}

}  // namespace berth
