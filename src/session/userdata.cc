#include "session/userdata.h"

#include "base/error.h"
#include "base/text.h"
#include "base/units.h"

namespace berth {

std::string clean_userdata(std::string_view text) {
  text = without_byte_order_mark(text);
  if (text.size() > largest_userdata) fail(Fault::invalid, "user data is limited to {}", format_size(largest_userdata));
  if (text.find('\0') != std::string_view::npos || to_valid_utf8(text) != text)
    fail(Fault::invalid, "user data must be text in UTF-8");
  require_line_feeds(text, "user data");
  std::string script;
  for (size_t end = 0; (end = text.find("\r\n")) != std::string_view::npos; text.remove_prefix(end + 1))
    script += text.substr(0, end);
  script += text;
  // A #! counts only at the very start.
  script.erase(0, script.find_first_not_of(" \t\n"));
  if (script.starts_with("#cloud-config"))
    fail(Fault::invalid, "user data is a script; #cloud-config is not supported");
  return script;
}

Command userdata_command(std::string_view script) {
  Command command{.user = "0", .merge_output = true, .detached = true, .name = "userdata"};
  const std::string_view line = script.starts_with("#!") ? trim(cut(script.substr(2), '\n').first) : "";
  // As the kernel has it, all that follows the interpreter is one argument.
  const size_t space = std::min(line.find_first_of(" \t"), line.size());
  command.argv.emplace_back(line.empty() ? "/bin/sh" : line.substr(0, space));
  if (space < line.size()) command.argv.emplace_back(trim(line.substr(space)));
  command.argv.emplace_back(userdata_path);
  return command;
}

}  // namespace berth
