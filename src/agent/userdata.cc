#include "agent/userdata.h"

#include <filesystem>

#include "agent/machine_report.h"
#include "base/file.h"
#include "session/key.h"
#include "session/userdata.h"

namespace berth {
namespace {

Task<> note_when_done(Loop& loop, SessionTable& sessions, std::shared_ptr<Session> session) {
  const bool succeeded = exit_status(co_await sessions.outcome_of(std::move(session))) == 0;
  co_await loop.offload([&] {
    std::filesystem::remove(userdata_path);
    if (succeeded) write_file(userdata_mark, "");
  });
}

}  // namespace

Task<> serve_userdata(Loop& loop, SessionTable& sessions, Exchange& exchange) {
  const std::string key = exchange.query().get("key");
  if (!is_session_key(key)) fail(Fault::invalid, "a session's key is 20 hex digits in lower case");
  const std::string script = co_await exchange.read_body(largest_userdata);
  co_await loop.offload([&] {
    for (const char* path : {readiness_folder, userdata_mark}) std::filesystem::remove_all(path);
    std::filesystem::create_directories(readiness_folder);
    std::filesystem::create_directories(std::filesystem::path(userdata_path).parent_path());
    write_file(userdata_path, script, 0600);
  });
  OpenRequest request{.start = userdata_command(script)};
  loop.spawn(note_when_done(loop, sessions, sessions.open(key, request)));
  co_await exchange.reply_json("{}");
}

}  // namespace berth
