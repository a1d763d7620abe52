// berth tui: reading and driving a terminal from a script.

#include "async/together.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/output.h"
#include "cli/screen_formats.h"
#include "cli/session_choice.h"
#include "cli/verb.h"
#include "protocol/socket_messages.h"
#include "terminal/keys.h"
#include "terminal/terminal.h"

namespace berth {
namespace {

using OptionalText = std::optional<std::string>;

std::int64_t milliseconds_from(const std::string& flag, const OptionalText& text, std::int64_t otherwise) {
  return text ? convert_flag(flag, *text, parse_duration).count() : otherwise;
}

class ConditionFlags {
 public:
  // The prefix is "--" or "--until-".
  ConditionFlags(Arguments& arguments, std::string prefix) : prefix_(std::move(prefix)) {
    arguments.option(prefix_ + "text", "TEXT", until_.text, "Wait for this text");
    arguments.option(prefix_ + "regex", "REGEX", until_.regex,
                     "Wait for a match of this RE2 expression; it may span lines");
    arguments.option(prefix_ + "gone", "TEXT", until_.gone, "Wait until this text is not on the screen");
    arguments.option(prefix_ + "idle", "DURATION", idle_, "Wait until there has been no output for this long");
    arguments.flag(prefix_ + "input", until_.input, "Wait until the program waits for input");
    arguments.flag(prefix_ + "exit", until_.exit, "Wait until the program has ended");
    arguments.option("--timeout", "DURATION", timeout_, "Give up after this long (30s)");
  }

  [[nodiscard]] DriveRequest request() const {
    DriveRequest request{.until = until_};
    request.until.idle_ms = milliseconds_from(prefix_ + "idle", idle_, 0);
    request.timeout_ms = milliseconds_from("--timeout", timeout_, request.timeout_ms);
    return request;
  }

 private:
  std::string prefix_;
  Condition until_;
  OptionalText idle_;
  OptionalText timeout_;
};

void print_screen(const std::string& text) { print(printable(text, "\n") + "\n"); }

int report_wait(const Invocation& call, const DriveReply& reply) {
  call.json() ? print_json(reply) : print_screen(reply.screen.text);
  if (reply.met) return 0;
  if (!reply.screen.exit_code) fail(Fault::timed_out, "timed out waiting");
  fail(Fault::failed, "the program ended first, with status {}", *reply.screen.exit_code);
}

Task<int> tui_snapshot(Invocation& call) {
  OptionalText given;
  OptionalText format;
  call.arguments.option("ID", "", given, session_help);
  call.arguments.option("--format", "FORMAT", format, "text, ansi, cells (JSON) or svg");
  call.takes_json();
  call.arguments.parse();
  const std::map<std::string, std::string (*)(const terminal::Screen&)> formats{
      {"text", nullptr}, {"ansi", screen_as_ansi}, {"cells", screen_as_cells}, {"svg", screen_as_svg}};
  const auto chosen = formats.find(format.value_or("text"));
  if (chosen == formats.end()) throw UsageError("--format is text, ansi, cells or svg");
  if (format && call.json()) throw UsageError("give --format or --json, but not both");

  const std::string id = co_await choose_session(call.client(), given.value_or(""));
  const Snapshot snapshot = co_await call.client().snapshot(id, chosen->second != nullptr);
  if (chosen->second == nullptr) {
    call.json() ? print_json(snapshot) : print_screen(snapshot.text);
  } else {
    terminal::Terminal copy(checked_size(snapshot.cols, snapshot.rows), 0);
    copy.feed(snapshot.ansi.value_or(""));
    print(chosen->second(copy.screen()));
  }
  co_return 0;
}

Task<int> tui_observe(Invocation& call) {
  OptionalText given;
  OptionalText count;
  OptionalText idle;
  call.arguments.option("ID", "", given, session_help);
  call.arguments.option("--frames", "N", count, "End after this many frames");
  call.arguments.option("--idle", "DURATION", idle, "End after this long without a frame (2s)");
  call.takes_json();
  call.arguments.parse();
  std::int64_t left = count ? parse_number<int>(*count).value_or(0) : INT64_MAX;
  if (left <= 0) throw UsageError("--frames takes a whole number above zero");
  const std::int64_t idle_ms = milliseconds_from("--idle", idle, 2000);

  const std::string id = co_await choose_session(call.client(), given.value_or(""));
  std::vector<OrchestratorFrame> frames;
  if (call.json()) frames.push_back(session_start(id, false));
  for (ScreenFrames screens;; co_await sleep_for(ScreenFrames::interval)) {
    DriveRequest request = screens.request();
    request.timeout_ms = idle_ms;
    const DriveReply reply = co_await call.client().drive(id, request);
    std::ranges::move(screens.frames_for(reply.screen), std::back_inserter(frames));
    for (const OrchestratorFrame& frame : std::exchange(frames, {})) {
      if (!call.json() && !frame.screen) continue;
      call.json() ? print_json(frame) : print_screen(frame.screen->text + "\n");
      if (--left == 0) co_return 0;
    }
    if (!reply.met || reply.screen.exit_code) co_return 0;
  }
}

Task<int> tui_send(Invocation& call) {
  OptionalText given;
  OptionalText input_seq;
  OptionalText wait_lease;
  std::vector<Keystrokes> write;
  bool enter = false;
  bool confirmed = false;
  Arguments& arguments = call.arguments;
  arguments.option("ID", "", given, session_help);
  arguments.flag("--yes-controller", confirmed, "Take the lease, and write");
  arguments.each("--text", "TEXT", [&](auto& text) { write.push_back({.text = text}); }, "Type this as it is");
  arguments.each("--paste", "TEXT", [&](auto& text) { write.push_back({.paste = text}); }, "Paste this");
  arguments.each(
      "--key", "KEY", [&](auto& name) { write.push_back({.key = name}); }, "Press a key, such as C-c, Up or S-Enter");
  arguments.flag("--enter", enter, "Press Enter last");
  arguments.option("--if-input-seq", "N", input_seq, "Refuse if anyone has typed since the snapshot that gave this");
  arguments.option("--wait-lease", "DURATION", wait_lease, "Wait this long if another client holds the lease");
  ConditionFlags flags(arguments, "--until-");
  call.takes_json();
  arguments.parse();
  if (!confirmed) throw UsageError("this types into a terminal that others may be using; add --yes-controller");
  if (enter) write.push_back({.key = "Enter"});
  if (write.empty()) throw UsageError("give --text, --paste, --key or --enter");
  for (const Keystrokes& keystrokes : write) {
    if (keystrokes.key)
      convert_flag("--key", *keystrokes.key, [](auto& name) { return terminal::encode_key(name, {}); });
  }

  DriveRequest request = flags.request();
  request.write = std::move(write);
  request.wait_lease_ms = milliseconds_from("--wait-lease", wait_lease, 0);
  request.if_input_seq = parse_number<std::uint64_t>(input_seq.value_or(""));
  if (input_seq && !request.if_input_seq) {
    throw UsageError("--if-input-seq takes a snapshot's input_seq");
  }
  const std::string id = co_await choose_session(call.client(), given.value_or(""));
  const DriveReply reply = co_await call.client().drive(id, request);
  co_return request.until == Condition{} && !call.json() ? 0 : report_wait(call, reply);
}

Task<int> tui_search(Invocation& call) {
  OptionalText given;
  OptionalText text;
  OptionalText limit;
  OptionalText context;
  TranscriptQuery query;
  call.arguments.option("ID", "", given, session_help);
  call.arguments.option("QUERY", "", text, "The text to find");
  call.arguments.option("--limit", "N", limit, "The most lines to find (100)");
  call.arguments.option("--context", "N", context, "Also print this many lines before and after each");
  call.arguments.flag("--regex", query.regex, "The query is an RE2 expression");
  call.arguments.flag("-i,--ignore-case", query.ignore_case, "Capitals and small letters are alike");
  call.takes_json();
  call.arguments.parse();
  if (!text) throw UsageError("give a session and the text to find");
  query.text = *text;
  if (limit) query.limit = parse_number<size_t>(*limit).value_or(0);
  if (context) query.context = parse_number<size_t>(*context).value_or(SIZE_MAX);

  const std::string id = co_await choose_session(call.client(), given.value_or(""));
  const TranscriptReply reply = co_await call.client().search(id, query);
  std::string lines;
  for (const TranscriptItem& item : reply.items)
    lines += fmt::format("{}{}{}\n", item.seq, item.match ? ':' : '-', printable(item.text, "\t"));
  call.json() ? print_json(reply) : print(lines);
  if (reply.more) tell("there are more; raise --limit");
  if (reply.incomplete) tell("some of the session's output was not kept, or cannot be reached");
  co_return 0;
}

// The waits that are left over end with the process.
struct Race {
  std::vector<DriveReply> replies;
  std::exception_ptr failure;
  Notifier changed;

  static Task<> enter(std::shared_ptr<Race> race, Client& client, std::string id, DriveRequest request) {
    try {
      race->replies.push_back(co_await client.drive(id, request));
    } catch (...) {
      race->failure = std::current_exception();
    }
    race->changed.notify_all();
  }
};

Task<int> tui_wait(Invocation& call) {
  std::vector<std::string> ids;
  bool any = false;
  call.arguments.option("ID", "", ids, session_help);
  ConditionFlags flags(call.arguments, "--");
  call.arguments.flag("--any", any, "Of several sessions, wait for the first and not for all");
  call.takes_json();
  call.arguments.parse();
  const DriveRequest request = flags.request();
  if (request.until == Condition{}) throw UsageError("give --text, --regex, --gone, --idle, --input or --exit");
  if (ids.empty()) ids.emplace_back();
  for (std::string& id : ids) id = co_await choose_session(call.client(), id);

  const auto race = std::make_shared<Race>();
  for (const std::string& id : ids) call.loop.spawn(Race::enter(race, call.client(), id, request));
  auto& replies = race->replies;
  const auto has_winner = [&] { return any && std::ranges::any_of(replies, &DriveReply::met); };
  while (!race->failure && replies.size() < ids.size() && !has_winner()) co_await race->changed.wait();
  if (race->failure) std::rethrow_exception(race->failure);
  if (has_winner()) replies = {*std::ranges::find(replies, true, &DriveReply::met)};

  int status = 0;
  for (const DriveReply& reply : replies) {
    if (!call.json() && (any || ids.size() > 1)) print(printable(reply.screen.session_id) + "\n");
    try {
      report_wait(call, reply);
    } catch (const Error& error) {
      tell(error.what());
      status = exit_status(error);
    }
  }
  co_return status;
}

}  // namespace

std::vector<Verb> tui_verbs() {
  return {
      {"tui snapshot", "Print a terminal's screen", "berth tui snapshot web/editor --json", tui_snapshot},
      {"tui observe", "Print a terminal's screen each time it changes", "berth tui observe 3f2a --frames 3 --json",
       tui_observe},
      {"tui send", "Type into a terminal, and wait for what follows",
       "berth tui send 3f2a --yes-controller --text make --enter --until-input", tui_send},
      {"tui search", "Find lines in all that a session has shown", "berth tui search 3f2a -i error --context 2",
       tui_search},
      {"tui wait", "Wait for a terminal to show something, or to want input", "berth tui wait 3f2a --text PASSED",
       tui_wait},
  };
}

}  // namespace berth
