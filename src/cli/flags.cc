#include "cli/flags.h"

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "base/file.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/env_file.h"
#include "cli/stdio.h"
#include "cli/terminal.h"
#include "protocol/mount_text.h"
#include "session/userdata.h"

namespace berth {
namespace {

std::optional<std::string> own_variable(const std::string& name) {
  const char* value = std::getenv(name.c_str());
  return value != nullptr ? std::optional<std::string>(value) : std::nullopt;
}

int count_from(std::string_view flag, const std::optional<std::string>& text) {
  if (!text) return 0;
  const int number = parse_number<int>(*text).value_or(0);
  if (number <= 0) throw UsageError(fmt::format("{}: \"{}\" is not a whole number above zero", flag, *text));
  return number;
}

std::int64_t size_from(std::string_view flag, const std::optional<std::string>& text, std::uint64_t unit) {
  if (!text) return 0;
  return static_cast<std::int64_t>(convert_flag(flag, *text, [&](auto& size) { return parse_size(size, unit); }));
}

std::string read_userdata(const std::string& path) { return clean_userdata(read_file(path)); }

template <class Value>
std::vector<Value> convert_each(std::string_view flag, const std::vector<std::string>& texts,
                                Value (*convert)(std::string_view)) {
  std::vector<Value> values;
  values.reserve(texts.size());
  for (const std::string& text : texts) values.push_back(convert_flag(flag, text, convert));
  return values;
}

Mount mount_from_here(std::string_view text) {
  Mount mount = parse_mount(text);
  mount.host = std::filesystem::absolute(mount.host);
  return mount;
}

}  // namespace

Forward parse_forward(std::string_view text) {
  const size_t colon = text.find(':');
  const auto guest = parse_number<std::uint16_t>(text.substr(colon + 1));
  const auto host = colon == std::string_view::npos ? 0 : parse_number<std::uint16_t>(text.substr(0, colon));
  if (!host || guest.value_or(0) == 0)
    throw UsageError(fmt::format("\"{}\" is not like 8080:80, or 80 for any free port here", printable(text)));
  return {*host, *guest};
}

EnvironmentFlags::EnvironmentFlags(Arguments& arguments) {
  arguments.option("-e,--env", "NAME[=VALUE]", settings_, "Set a variable; without a value, pass on your own");
  arguments.option("--env-file", "FILE", files_, "Set the variables that a file lists");
  arguments.option("--secret", "SECRET[=VAR]", secrets_,
                   "Put a stored secret in a variable, or else in /run/berth/secrets");
}

Environment EnvironmentFlags::environment() const {
  Environment environment;
  for (const std::string& file : files_) {
    convert_flag("--env-file", file,
                 [&](auto& path) { add_env_file(environment, read_file(path), path, own_variable); });
  }
  for (const std::string& setting : settings_) {
    convert_flag("--env", setting, [&](auto& text) { add_variable(environment, text, own_variable); });
  }
  return environment;
}

std::vector<SecretUse> EnvironmentFlags::secrets() const {
  std::vector<SecretUse> uses;
  for (const std::string& text : secrets_) {
    const auto [name, variable] = cut(text, '=');
    convert_flag("--secret", std::string(name), validate_secret_name);
    if (text.ends_with('=') || variable.find('=') != std::string_view::npos)
      throw UsageError("--secret takes SECRET or SECRET=VAR");
    uses.push_back({std::string(name), std::string(variable)});
  }
  return uses;
}

Task<> EnvironmentFlags::give_secrets(Client& client, std::string sandbox, Environment& variables) const {
  for (const SecretUse& use : secrets()) {
    if (use.env.empty()) {
      co_await client.inject_secret(sandbox, use.name);
    } else {
      variables[use.env] = secret_as_variable(use.name, co_await client.secret_value(use.name));
    }
  }
}

LabelFlags::LabelFlags(Arguments& arguments, const std::string& help) {
  arguments.option("--label", "NAME=VALUE", pairs_, help);
}

Labels LabelFlags::labels() const {
  Labels labels;
  for (const std::string& pair : pairs_) {
    const auto [name, value] = cut(pair, '=');
    if (name.empty() || name == pair) throw UsageError(fmt::format("--label: write NAME=VALUE, not \"{}\"", pair));
    if (!labels.emplace(name, value).second) throw UsageError(fmt::format("--label: {} is given twice", name));
  }
  return labels;
}

std::vector<Instance> LabelFlags::select(std::vector<Instance> instances) const {
  std::erase_if(instances, [wanted = labels()](const Instance& instance) {
    return !std::ranges::includes(instance.tags.value_or(Labels{}), wanted);
  });
  return instances;
}

SandboxFlags::SandboxFlags(Arguments& arguments) : labels_(arguments, "Label the sandbox") {
  arguments.option("-n,--name", "NAME", name_, "Its name (sbox-N)");
  arguments.option("-i,--image", "IMAGE", image_,
                   "Its image, which is pulled if it is missing (host; debian for a VM)");
  arguments.option("--runtime", "RUNTIME", runtime_, "What runs it: container or qemu");
  arguments.flag("--vm", is_vm_, "Give it a kernel of its own; the same as --runtime qemu");
  arguments.option("-c,--cpus", "N", cpus_, "The most CPUs that it may use (all; 2 for a VM)");
  arguments.option("-m,--memory", "SIZE", memory_, "Its memory, in MiB or as 2G (4G; 2G for a VM)");
  arguments.option("-d,--disk", "SIZE", disk_, "A VM's disk, in GiB (8)");
  arguments.option("--pids", "N", processes_, "The most processes and threads that it may have (4096)");
  arguments.option("--ttl", "DURATION", ttl_, "Stop it this long after it starts");
  arguments.flag("--rm", remove_when_stopped_, "Remove it when it stops");
  arguments.option("--network", "open|none", network_,
                   "Whether it reaches the internet (open). It never reaches this machine or its LAN");
  arguments.option("--allow", "HOST[:PORT]", allow_,
                   "Let it reach only these, such as *.pypi.org; with --network open, these too");
  arguments.option("-P,--publish", "[HOST:]GUEST", forwards_,
                   "Forward a port of this machine's loopback to one of its own");
  arguments.option("-v,--volume", "HOST:GUEST[:ro]", mounts_, "Show it a folder of this machine");
  arguments.option("--userdata-file", "FILE", userdata_file_, "A script that it runs once, as root");
  arguments.option("--wait", "WHAT", wait_,
                   "Wait for its agent, its userdata (the default, if it has any) or bootstrap");
  arguments.option("--wait-timeout", "DURATION", wait_timeout_,
                   "Remove it if that takes longer (1h; 5m for the agent)");
}

Client::Wait SandboxFlags::wait() const {
  const std::string until = wait_.value_or(userdata_file_ ? "userdata" : "agent");
  if (until != "agent" && until != "userdata" && until != "bootstrap")
    throw UsageError("--wait takes agent, userdata or bootstrap");
  if (wait_timeout_) convert_flag("--wait-timeout", *wait_timeout_, parse_duration);
  return {until, wait_timeout_.value_or(until == "agent" ? "" : "1h")};
}

CreateRequest SandboxFlags::request() const {
  if (ttl_) convert_flag("--ttl", *ttl_, parse_duration);
  if (image_ == "t") throw UsageError("-i names an image; for a terminal, -t alone is enough");
  if (is_vm_ && runtime_.value_or("qemu") != "qemu") throw UsageError("give --vm or --runtime, but not both");
  if (name_ == "") throw UsageError("--name: the name is empty");
  return {.name = name_.value_or(""),
          .persistent = !remove_when_stopped_,
          .cpus = count_from("--cpus", cpus_),
          .memory_mb = size_from("--memory", memory_, mib),
          .disk_gb = size_from("--disk", disk_, gib),
          .max_processes = count_from("--pids", processes_),
          .image = image_.value_or(""),
          .runtime = runtime_.value_or(is_vm_ ? "qemu" : ""),
          .tags = labels_.labels(),
          .network = network_.value_or(""),
          .allow = allow_,
          .forwards = convert_each("--publish", forwards_, parse_forward),
          .mounts = convert_each("--volume", mounts_, mount_from_here),
          .ttl = ttl_.value_or(""),
          .userdata = userdata_file_ ? convert_flag("--userdata-file", *userdata_file_, read_userdata) : ""};
}

CommandFlags::CommandFlags(Arguments& arguments) : environment_(arguments) {
  arguments.option("-w,--workdir", "DIR", folder_, "The folder to start in (/work)");
  arguments.option("-u,--user", "USER[:GROUP]", user_, "The user to run as, such as root");
  arguments.flag("-t,--tty", terminal_, "Give the command a terminal");
  arguments.option("--timeout", "DURATION", timeout_, "End the command and its children after this long");
  arguments.flag("--detach", detach_, "Print the session's id, and leave the command running without stdin");
  arguments.flag("--no-stdin", no_stdin_, "Do not pass on stdin");
  arguments.command(argv_);
}

Command CommandFlags::command() const {
  Command command{.argv = argv_,
                  .env = environment_.environment(),
                  .cwd = folder_.value_or(""),
                  .user = user_.value_or(""),
                  .input = !detach_ && !no_stdin_ && (terminal_ || stdin_carries_data()),
                  .merge_output = !detach_ && stderr_is_stdout(),
                  .detached = detach_,
                  .timeout_ms = timeout_ ? convert_flag("--timeout", *timeout_, parse_duration).count() : 0};
  if (terminal_) give_terminal(command);
  validate(command);
  return command;
}

}  // namespace berth
