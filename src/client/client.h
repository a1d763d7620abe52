#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "attach/attachment.h"
#include "client/endpoint.h"
#include "net/http_client.h"
#include "protocol/access_messages.h"
#include "protocol/agent_messages.h"
#include "protocol/daemon_messages.h"
#include "protocol/orchestration_messages.h"
#include "protocol/session_messages.h"
#include "protocol/terminal_messages.h"
#include "transfer/side.h"

namespace berth {

struct CommandResult {
  Outcome outcome;
  std::string out;
  std::string err;
};

// The daemon's API. Each call starts the local daemon if need be, and fails with an Error. A sandbox is given by its
// name or its id. Calls may run side by side.
//
//   Loop loop;
//   Client client(loop, Endpoint::from_environment());
//   const Instance box = loop.run(client.create({}));
//   const CommandResult result = loop.run(client.run(box.id, {.argv = {"uname", "-a"}}));
class Client {
 public:
  static constexpr size_t largest_result = size_t{256} << 20;

  enum class Removal : std::uint8_t { if_idle, regardless };
  enum class Keep : std::uint8_t { transcripts, nothing };
  enum class Shutdown : std::uint8_t { daemon_only, with_sandboxes };

  Client(Loop& loop, Endpoint endpoint) : loop_(loop), endpoint_(std::move(endpoint)) {}

  [[nodiscard]] const Endpoint& endpoint() const { return endpoint_; }

  // Takes each line of progress, while an image is fetched or built.
  enum class Line : std::uint8_t { progress, warning };
  using OnLine = std::function<void(std::string_view, Line)>;

  // What `create` waits for: agent, userdata or bootstrap. The timeout is a duration. Empty ones are the defaults.
  struct Wait {
    std::string until;
    std::string timeout;
  };

  Task<Instance> create(CreateRequest request, OnLine on_line = {}, Wait wait = {});
  Task<std::vector<Instance>> fork(std::string sandbox, std::vector<std::string> names);
  Task<std::vector<Instance>> list();
  Task<Instance> get(std::string sandbox);
  Task<Instance> start(std::string sandbox);
  // The same, but a VM that is suspended loses its memory.
  Task<Instance> boot(std::string sandbox);
  Task<ActionReply> stop(std::string sandbox);
  Task<ActionReply> pause(std::string sandbox);
  Task<ActionReply> resume(std::string sandbox);
  Task<ActionReply> remove(std::string sandbox, Removal removal, Keep keep = Keep::transcripts);
  Task<ActionReply> suspend(std::string sandbox);
  Task<Instance> restore(std::string sandbox);
  Task<ActionReply> keep(std::string sandbox);
  Task<Forward> add_forward(std::string sandbox, Forward forward);
  Task<ActionReply> remove_forward(std::string sandbox, std::uint16_t host_port);
  Task<Health> health(std::string sandbox);
  Task<Stats> stats(std::string sandbox);
  Task<LogReply> console(std::string sandbox);

  // Runs a command to its end, and keeps its output. Fails if that grows past `largest_result`.
  Task<CommandResult> run(std::string sandbox, Command command, std::string input = {});
  // For an Attachment, which streams both ways.
  SessionDialer dialer(std::string sandbox);
  Task<std::vector<SessionView>> sessions(std::string sandbox);
  // Of every sandbox that answers.
  Task<std::vector<SessionView>> sessions();
  Task<SessionView> session(std::string id);
  Task<> remove_session(std::string sandbox, std::string key);

  // A terminal that runs with nobody attached.
  Task<SessionView> create_session(std::string sandbox, NewSession request);
  Task<Snapshot> snapshot(std::string session_id, bool with_ansi = false);
  // One that only waits goes on across a restart of the daemon.
  Task<DriveReply> drive(std::string session_id, DriveRequest request);
  Task<TranscriptReply> search(std::string session_id, TranscriptQuery query);
  // Every frame that is archived, and a `gap` frame wherever some are missing. Gives where the log goes on.
  Task<Position> read_recording(std::string session_id, std::function<void(Frame)> take);
  // Until the daemon ends, which is a failure.
  Task<> follow_events(std::function<void(const Event&)> take);
  Task<AgentList> agents();
  Task<InstanceView> instance(std::string sandbox);
  Task<> stop_session(std::string sandbox, std::string key);

  // A sandbox's files, for `copy` and SyncPair, with the rights of a user that is named as in Command::user.
  Task<std::unique_ptr<RemoteSide>> files(std::string sandbox, std::string user = {},
                                          Endpoint::Start start = Endpoint::Start::yes);

  Task<PoolStatus> pools();
  Task<PoolStatus> fill_pools();
  Task<DrainReply> drain_pools();

  Task<std::vector<ImageInfo>> images();
  // The way is pull, build, import or commit.
  Task<ImageInfo> make_image(std::string way, ImageRequest request, OnLine on_line = {});
  Task<ActionReply> remove_image(std::string name);

  Task<std::vector<SecretMessage>> secrets();
  Task<std::string> secret_value(std::string name);
  Task<SecretMessage> set_secret(SecretMessage secret);
  Task<ActionReply> remove_secret(std::string name);
  Task<SecretMessage> inject_secret(std::string sandbox, std::string name, std::string path = {});

  Task<TokenInfo> create_token(TokenRequest request);
  Task<std::vector<TokenInfo>> tokens();
  Task<ActionReply> remove_token(std::string name_or_id);
  // The newest first. With an entry's id, only those after it.
  Task<std::vector<ActivityEntry>> activity(size_t limit, std::string since = {});

  Task<DaemonInfo> info();
  Task<LogReply> daemon_log();
  Task<std::vector<Finding>> diagnose();
  // Nothing if it was not running. A local daemon has ended when this returns.
  Task<std::optional<ShutdownReply>> shut_down(Shutdown shutdown);

 private:
  template <class Reply>
  Task<Reply> call(std::string method, std::string target, std::string body = {});
  Task<CreateEvent> post_with_progress(std::string target, std::string body, OnLine on_line);
  Task<std::string> fetch(HttpRequest request, Duration takes = {});
  Task<std::unique_ptr<Connection>> connect(Endpoint::Start start);
  Task<std::string> exchange(Connection& connection, HttpRequest request, Duration takes = {}) const;
  Task<std::unique_ptr<Connection>> dial(std::string target, std::string opening, Endpoint::Start start);

  Loop& loop_;
  Endpoint endpoint_;
  std::unique_ptr<Connection> idle_;
};

}  // namespace berth
