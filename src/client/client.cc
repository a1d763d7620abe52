#include "client/client.h"

#include "base/error.h"
#include "base/file.h"
#include "base/process.h"
#include "base/text.h"
#include "base/units.h"
#include "net/base64.h"
#include "net/url.h"
#include "protocol/json.h"

namespace berth {
namespace {

using namespace std::chrono_literals;

// Longer than the daemon gives a machine to start.
constexpr Duration reply_patience = 6min;

std::string path_of(std::string_view sandbox, std::string_view rest = {}) {
  if (sandbox.empty()) fail(Fault::invalid, "the sandbox's name is empty");
  return fmt::format("/vms/{}{}", percent_encode(sandbox), rest);
}

std::string secret_path(const std::string& name) {
  validate_secret_name(name);
  return "/secrets/" + name;
}

[[noreturn]] void fail_as(const HttpReply& reply) {
  const Fault fault = fault_of_status(reply.head.status);
  if (fault == Fault::unauthorized)
    fail(fault, "the daemon refused the token, which is wrong, expired or revoked; check BERTH_TOKEN");
  if (reply.head.field("content-type").starts_with("application/json")) {
    throw Error(fault, printable(from_json<ErrorReply>(reply.body).error));
  }
  if (reply.head.field("content-type") == "application/problem+json") {
    throw Error(fault, printable(from_json<Problem>(reply.body).detail));
  }
  fail(fault, "the daemon answered {}: {}", reply.head.status, printable(trim(reply.body.substr(0, 200))));
}

std::function<void(std::string_view)> by_lines(std::function<void(std::string_view)> take) {
  return [take = std::move(take), held = std::string()](std::string_view piece) mutable {
    held += piece;
    const size_t whole = held.rfind('\n') + 1;
    for (const std::string_view line : split(std::string_view(held).substr(0, whole), '\n')) take(line);
    held.erase(0, whole);
  };
}

class KeptOutput final : public OutputSink {
 public:
  Task<> on_output(FrameType stream, std::string_view bytes) override {
    if (result.out.size() + result.err.size() + bytes.size() > Client::largest_result) {
      fail(Fault::too_large, "the command printed more than {}", format_size(Client::largest_result));
    }
    (stream == FrameType::err ? result.err : result.out) += bytes;
    co_return;
  }

  CommandResult result;
};

}  // namespace

Task<std::unique_ptr<Connection>> Client::connect(Endpoint::Start start) {
  auto kept = std::move(idle_);
  if (kept && kept->is_quiet()) co_return kept;
  co_return co_await endpoint_.connect(loop_, start);
}

Task<std::string> Client::exchange(Connection& connection, HttpRequest request, Duration takes) const {
  endpoint_.address(request);
  const bool upgrade = !request.upgrade.empty();
  HttpReply reply =
      co_await send_request(connection, request, "the daemon", upgrade ? never : after(takes + reply_patience));
  if (upgrade ? reply.head.status != 101 : reply.head.status / 100 != 2) fail_as(reply);
  if (!upgrade && !reply.head.keep_alive) connection.close();
  co_return std::move(reply.body);
}

Task<std::string> Client::fetch(HttpRequest request, Duration takes) {
  for (int tries_left = request.method == "GET" ? 3 : 1;;) {
    auto connection = co_await connect(Endpoint::Start::yes);
    try {
      std::string body = co_await exchange(*connection, request, takes);
      idle_ = std::move(connection);
      co_return body;
    } catch (const Error& error) {
      if (error.fault() != Fault::disconnected || --tries_left == 0) throw;
    }
  }
}

template <class Reply>
Task<Reply> Client::call(std::string method, std::string target, std::string body) {
  co_return from_json<Reply>(
      co_await fetch({.method = std::move(method), .target = std::move(target), .body = std::move(body)}));
}

Task<CreateEvent> Client::post_with_progress(std::string target, std::string body, OnLine on_line) {
  CreateEvent last;
  const auto on_body = by_lines([&](std::string_view line) {
    last = from_json<CreateEvent>(line);
    if (on_line && last.message && last.phase != "wait_agent" && last.phase != "error")
      on_line(*last.message, last.phase == "warning" ? Line::warning : Line::progress);
  });
  co_await fetch({.method = "POST", .target = std::move(target), .body = std::move(body), .on_body = on_body});
  if (last.phase != "ready")
    throw Error(fault_of_status(last.status.value_or(500)), printable(last.error.value_or("it did not finish")));
  co_return last;
}

Task<Instance> Client::create(CreateRequest request, OnLine on_line, Wait wait) {
  const std::string target =
      fmt::format("/vms?stream=1&wait={}&timeout={}", percent_encode(wait.until), percent_encode(wait.timeout));
  co_return (co_await post_with_progress(target, to_json(request), std::move(on_line))).instance.value();
}

Task<PoolStatus> Client::pools() { return call<PoolStatus>("GET", "/pool"); }
Task<PoolStatus> Client::fill_pools() { return call<PoolStatus>("POST", "/pool/fill"); }
Task<DrainReply> Client::drain_pools() { return call<DrainReply>("POST", "/pool/drain"); }

Task<std::vector<Instance>> Client::fork(std::string sandbox, std::vector<std::string> names) {
  return call<std::vector<Instance>>("POST", path_of(sandbox, "/fork"),
                                     to_json(ForkRequest{.names = std::move(names)}));
}

Task<ImageInfo> Client::make_image(std::string way, ImageRequest request, OnLine on_line) {
  co_return (co_await post_with_progress("/images/" + way + "?stream=1", to_json(request), std::move(on_line)))
      .image.value();
}

Task<std::vector<ImageInfo>> Client::images() { return call<std::vector<ImageInfo>>("GET", "/images"); }
Task<ActionReply> Client::remove_image(std::string name) {
  return call<ActionReply>("DELETE", "/images/" + percent_encode(name));
}
Task<std::vector<Instance>> Client::list() { return call<std::vector<Instance>>("GET", "/vms"); }
Task<Instance> Client::get(std::string sandbox) { return call<Instance>("GET", path_of(sandbox)); }
Task<Instance> Client::start(std::string sandbox) { return call<Instance>("POST", path_of(sandbox, "/start")); }
Task<Instance> Client::boot(std::string sandbox) {
  return call<Instance>("POST", path_of(sandbox, "/start?boot=true"));
}
Task<ActionReply> Client::stop(std::string sandbox) { return call<ActionReply>("POST", path_of(sandbox, "/shutdown")); }
Task<ActionReply> Client::pause(std::string sandbox) { return call<ActionReply>("POST", path_of(sandbox, "/pause")); }
Task<ActionReply> Client::resume(std::string sandbox) { return call<ActionReply>("POST", path_of(sandbox, "/resume")); }
Task<ActionReply> Client::suspend(std::string sandbox) {
  return call<ActionReply>("POST", path_of(sandbox, "/suspend"));
}
Task<Instance> Client::restore(std::string sandbox) { return call<Instance>("POST", path_of(sandbox, "/restore")); }
Task<ActionReply> Client::keep(std::string sandbox) { return call<ActionReply>("POST", path_of(sandbox, "/keep")); }
Task<Forward> Client::add_forward(std::string sandbox, Forward forward) {
  return call<Forward>("POST", path_of(sandbox, "/forwards"), to_json(forward));
}
Task<ActionReply> Client::remove_forward(std::string sandbox, std::uint16_t host_port) {
  return call<ActionReply>("DELETE", path_of(sandbox, fmt::format("/forwards/{}", host_port)));
}
Task<Health> Client::health(std::string sandbox) { return call<Health>("GET", path_of(sandbox, "/agent/health")); }
Task<Stats> Client::stats(std::string sandbox) { return call<Stats>("GET", path_of(sandbox, "/stats")); }
Task<LogReply> Client::console(std::string sandbox) { return call<LogReply>("GET", path_of(sandbox, "/logs")); }
Task<DaemonInfo> Client::info() { return call<DaemonInfo>("GET", "/info"); }
Task<LogReply> Client::daemon_log() { return call<LogReply>("GET", "/logs"); }
Task<std::vector<Finding>> Client::diagnose() { return call<std::vector<Finding>>("GET", "/doctor"); }

Task<ActionReply> Client::remove(std::string sandbox, Removal removal, Keep keep) {
  return call<ActionReply>("DELETE", path_of(sandbox, fmt::format("?if_idle={}&purge={}", removal == Removal::if_idle,
                                                                  keep == Keep::nothing)));
}

Task<std::vector<SessionView>> Client::sessions(std::string sandbox) {
  co_return (co_await call<AgentSessions>("GET", fmt::format("/api/v1/agents/{}/sessions", percent_encode(sandbox))))
      .sessions;
}

Task<std::vector<SessionView>> Client::sessions() { return call<std::vector<SessionView>>("GET", "/api/v1/sessions"); }
Task<SessionView> Client::session(std::string id) {
  return call<SessionView>("GET", "/api/v1/sessions/" + percent_encode(id));
}
Task<AgentList> Client::agents() { return call<AgentList>("GET", "/api/v1/agents"); }

Task<InstanceView> Client::instance(std::string sandbox) {
  return call<InstanceView>("GET", "/api/v2/admin/instances/" + percent_encode(sandbox));
}

Task<SessionView> Client::create_session(std::string sandbox, NewSession request) {
  return call<SessionView>("POST", fmt::format("/api/v1/agents/{}/sessions", percent_encode(sandbox)),
                           to_json(request));
}

Task<> Client::remove_session(std::string sandbox, std::string key) {
  co_await fetch(
      {.method = "DELETE",
       .target = fmt::format("/api/v1/agents/{}/sessions/{}", percent_encode(sandbox), percent_encode(key))});
}

Task<Snapshot> Client::snapshot(std::string session_id, bool with_ansi) {
  return call<Snapshot>("GET",
                        fmt::format("/api/v1/sessions/{}/screen?ansi={}", percent_encode(session_id), with_ansi));
}

Task<TranscriptReply> Client::search(std::string session_id, TranscriptQuery query) {
  return call<TranscriptReply>(
      "GET",
      fmt::format(
          "/api/v1/sessions/{}/transcript?q={}&regex={}&ignore_case={}&context={}&limit={}&from_seq={}&to_seq={}",
          percent_encode(session_id), percent_encode(query.text), query.regex, query.ignore_case, query.context,
          query.limit, query.from_seq, query.to_seq));
}

Task<Position> Client::read_recording(std::string session_id, std::function<void(Frame)> take) {
  for (Position position = 0;;) {
    const std::string page = co_await fetch(
        {.target = fmt::format("/api/v1/sessions/{}/recording?after={}", percent_encode(session_id), position)});
    if (page.empty()) co_return position;
    for (std::string_view rest = page; !rest.empty();) {
      const FrameHeader header = FrameHeader::decode(rest);
      const std::string_view whole = rest.substr(0, FrameHeader::size + header.length);
      rest.remove_prefix(whole.size());
      const Frame frame{header.type, whole.substr(FrameHeader::size), whole};
      rest.empty() ? void(position = decode_number(frame.payload)) : take(frame);
    }
  }
}

Task<> Client::follow_events(std::function<void(const Event&)> take) {
  const auto on_body = by_lines([&](std::string_view line) {
    if (line.starts_with("data: ")) take(from_json<Event>(cut(line, ' ').second));
  });
  const auto connection = co_await connect(Endpoint::Start::yes);
  try {
    co_await exchange(*connection, {.target = "/api/v1/events", .on_body = on_body});
  } catch (const Error& error) {
    if (error.fault() != Fault::disconnected) throw;
    fail(Fault::disconnected, "the stream of events is over: the daemon has ended, or no longer takes this token");
  }
}

Task<DriveReply> Client::drive(std::string session_id, DriveRequest request) {
  const std::string target = fmt::format("/api/v1/sessions/{}/drive", percent_encode(session_id));
  for (const Time deadline = after(Duration(request.timeout_ms));; co_await sleep_for(10ms)) {
    try {
      const Duration takes(request.wait_lease_ms + request.timeout_ms);
      co_return from_json<DriveReply>(
          co_await fetch({.method = "POST", .target = target, .body = to_json(request)}, takes));
    } catch (const Error& error) {
      if (error.fault() != Fault::disconnected || Clock::now() > deadline) throw;
      if (!request.write.empty()) fail(error.fault(), "{}; the input may have been written", error.what());
    }
    request.timeout_ms = std::max<std::int64_t>(-since(deadline).count(), 0);
  }
}

Task<> Client::stop_session(std::string sandbox, std::string key) {
  co_await fetch({.method = "POST", .target = path_of(sandbox, fmt::format("/sessions/{}/stop", percent_encode(key)))});
}

Task<std::unique_ptr<RemoteSide>> Client::files(std::string sandbox, std::string user, Endpoint::Start start) {
  raise_descriptor_limit();  // A walk keeps a folder open for each level.
  const auto connection = co_await (endpoint_.home() ? connect(start) : endpoint_.connect_as_socket(loop_, start));
  co_await exchange(*connection, {.target = path_of(sandbox, "/files?user=" + percent_encode(user)),
                                  .upgrade = std::string(file_protocol)});
  co_return std::make_unique<RemoteSide>(duplicate(connection->stream().socket()->get()));
}

Task<std::vector<SecretMessage>> Client::secrets() { return call<std::vector<SecretMessage>>("GET", "/secrets"); }
Task<SecretMessage> Client::set_secret(SecretMessage secret) {
  return call<SecretMessage>("POST", "/secrets", to_json(secret));
}
Task<ActionReply> Client::remove_secret(std::string name) { return call<ActionReply>("DELETE", secret_path(name)); }

Task<std::string> Client::secret_value(std::string name) {
  const auto secret = co_await call<SecretMessage>("GET", secret_path(name) + "?data=true");
  co_return from_base64(secret.data_base64.value_or("")).value_or("");
}

Task<SecretMessage> Client::inject_secret(std::string sandbox, std::string name, std::string path) {
  return call<SecretMessage>("POST", path_of(sandbox, secret_path(name)), to_json(SecretMessage{.path = path}));
}

Task<TokenInfo> Client::create_token(TokenRequest request) {
  return call<TokenInfo>("POST", "/tokens", to_json(request));
}
Task<std::vector<TokenInfo>> Client::tokens() { return call<std::vector<TokenInfo>>("GET", "/tokens"); }
Task<ActionReply> Client::remove_token(std::string name_or_id) {
  return call<ActionReply>("DELETE", "/tokens/" + percent_encode(name_or_id));
}
Task<std::vector<ActivityEntry>> Client::activity(size_t limit, std::string since) {
  return call<std::vector<ActivityEntry>>("GET",
                                          fmt::format("/activity?limit={}&since={}", limit, percent_encode(since)));
}

Task<std::unique_ptr<Connection>> Client::dial(std::string target, std::string opening, Endpoint::Start start) {
  std::unique_ptr<Connection> connection;
  try {
    connection = co_await connect(start);
  } catch (const std::exception& error) {
    // Whatever keeps a new daemon from starting may be put right while the command runs on.
    throw Error(start == Endpoint::Start::yes ? fault_of(error) : Fault::unavailable, error.what());
  }
  co_await exchange(
      *connection, {.target = std::move(target), .body = std::move(opening), .upgrade = std::string(session_protocol)});
  co_return connection;
}

SessionDialer Client::dialer(std::string sandbox) {
  return [this, path = path_of(sandbox, "/sessions/"), start = Endpoint::Start::yes](const std::string& key,
                                                                                     std::string opening) mutable {
    return dial(path + percent_encode(key), std::move(opening), std::exchange(start, Endpoint::Start::if_crashed));
  };
}

Task<CommandResult> Client::run(std::string sandbox, Command command, std::string input) {
  command.input = !input.empty();
  command.detached = false;
  Attachment attachment(dialer(std::move(sandbox)), Attachment::starting(std::move(command)));
  const auto feed = [&]() -> Task<> {
    if (!input.empty() && co_await attachment.send_input(input)) attachment.end_input();
  };
  KeptOutput kept;
  kept.result.outcome = (co_await attachment.run(kept, feed(), [] {})).value_or(Outcome{});
  co_return std::move(kept.result);
}

Task<std::optional<ShutdownReply>> Client::shut_down(Shutdown shutdown) {
  const bool all = shutdown == Shutdown::with_sandboxes;
  std::unique_ptr<Connection> connection;
  try {
    // Sandboxes may run while no daemon does, and it takes one to stop them.
    const bool needed = all && endpoint_.home() && path_exists(endpoint_.home()->database());
    connection = co_await connect(needed ? Endpoint::Start::yes : Endpoint::Start::no);
  } catch (const Error& error) {
    if (error.fault() != Fault::unavailable || !endpoint_.home()) throw;
    co_return std::nullopt;
  }

  const auto peer = peer_credentials(*connection);
  Fd daemon = open_process(identify_process(peer ? peer->pid : 0).value_or(ProcessIdentity{}));
  const auto reply = from_json<ShutdownReply>(
      co_await exchange(*connection, {.method = "POST", .target = all ? "/shutdown?all=true" : "/shutdown"}));
  if (daemon && !co_await Descriptor(loop_, std::move(daemon)).readable(after(reply_patience))) {
    fail(Fault::timed_out, "the daemon has not ended");
  }
  co_return reply;
}

}  // namespace berth
