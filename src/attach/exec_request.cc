#include "attach/exec_request.h"

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/process.h"
#include "base/text.h"
#include "base/units.h"
#include "protocol/session_messages.h"

namespace berth {
namespace {

std::string numeric_id(const Query& query, std::string_view name) {
  std::string text = query.get(name);
  if (!text.empty() && parse_number<std::uint32_t>(text).value_or(UINT32_MAX) == UINT32_MAX) {
    fail(Fault::invalid, "invalid {}", name);
  }
  return text;
}

std::string exec_user(const Query& query) {
  std::string user = query.get("user");
  const std::string uid = numeric_id(query, "uid");
  const std::string gid = numeric_id(query, "gid");
  if (!user.empty() && !(uid + gid).empty()) fail(Fault::invalid, "give user, or uid and gid, but not both");
  if (user.empty()) user = uid.empty() ? "." : uid;
  return gid.empty() ? user : user + ":" + gid;
}

int dimension(const Query& query, std::string_view name, int otherwise) {
  const int given = parse_number<int>(query.get(name)).value_or(0);
  return given > 0 ? given : otherwise;
}

constexpr std::array terminal_variables{"TERM",
                                        "TERM_PROGRAM",
                                        "TERM_PROGRAM_VERSION",
                                        "COLORTERM",
                                        "LC_TERMINAL",
                                        "LC_TERMINAL_VERSION",
                                        "TERM_FEATURES",
                                        "TERM_SESSION_ID",
                                        "ITERM_SESSION_ID",
                                        "ITERM_PROFILE",
                                        "KITTY_WINDOW_ID",
                                        "KITTY_PID",
                                        "WEZTERM_PANE",
                                        "WEZTERM_UNIX_SOCKET",
                                        "WT_SESSION",
                                        "VTE_VERSION",
                                        "LANG",
                                        "LC_ALL",
                                        "LC_CTYPE"};

}  // namespace

Command exec_command(const Query& query) {
  Command command{.argv = query.all("args"), .cwd = query.get("cwd")};
  command.argv.insert(command.argv.begin(), query.get("cmd"));
  if (command.argv.front().empty()) fail(Fault::invalid, "cmd is required");
  command.user = exec_user(query);
  for (const std::string& pair : query.all("env")) {
    if (pair.find('=') == std::string::npos) fail(Fault::invalid, "env must be NAME=VALUE");
    const auto [name, value] = cut(pair, '=');
    command.env[std::string(name)] = value;
  }
  if (const std::string timeout = query.get("timeout"); !timeout.empty()) {
    command.timeout_ms = parse_duration(timeout).count();
  }
  validate(command);
  return command;
}

Command shell_command(const Query& query) {
  Command command{.cwd = "~",
                  .user = query.get("user"),
                  .terminal = TerminalSize::nearest(dimension(query, "cols", 80), dimension(query, "rows", 24))};
  if (const std::string shell = query.get("shell"); !shell.empty()) command.argv = {shell, "-l"};
  for (const char* name : terminal_variables) {
    const std::string value(trim(query.get(lower_case(name))).substr(0, 512));
    if (!value.empty() && value.find_first_of("\r\n\0", 0, 3) == std::string::npos) command.env[name] = value;
  }
  validate(command);
  return command;
}

void describe_outcome(const Outcome& outcome, ExecMessage& message) {
  const bool timed_out = outcome.stopped == StopCause::timeout;
  message.exit_code = outcome.ending == Ending::exited && !timed_out ? outcome.code : -1;
  if (!outcome.started()) message.error = outcome.error;
  if (outcome.ending == Ending::signaled) message.signal = signal_name(outcome.signal);
  if (timed_out) message.timed_out = true;
  if (outcome.stopped != StopCause::none) message.stopped = name_of(outcome.stopped);
  if (outcome.forced) message.forced = true;
  if (outcome.output_cut) message.truncated = true;
}

}  // namespace berth
