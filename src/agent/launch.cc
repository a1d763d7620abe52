#include "agent/launch.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <termios.h>

#include <array>
#include <tuple>

#include <filesystem>
#include "agent/process_tree.h"
#include "agent/spawn.h"
#include "base/error.h"

#include "base/file.h"
#include "base/log.h"
#include "base/text.h"

namespace berth {
namespace {

constexpr std::string_view default_path = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

std::string login_shell(const Account& account) {
  for (const char* shell : {account.shell.c_str(), "/bin/bash"}) {
    if (::access(shell, X_OK) == 0) return shell;
  }
  return "/bin/sh";
}

// Built from nothing, so that none of the agent's own variables reach a command.
Environment environment_for(const Command& command, const GuestSetup& guest, const Account& account) {
  Environment environment{{"PATH", std::string(default_path)}, {"HOME", account.home}, {"LANG", "C.UTF-8"}};
  if (!account.name.empty()) environment["USER"] = environment["LOGNAME"] = account.name;
  if (!account.shell.empty()) environment["SHELL"] = account.shell;
  if (command.terminal) environment["TERM"] = "xterm-256color";
  for (const auto& [name, value] : guest.env) environment[name] = value;
  for (const auto& [name, value] : command.env) environment[name] = value;
  return environment;
}

std::vector<std::string> programs_for(const std::string& name, const std::string& path) {
  if (name.empty() || name.find('/') != std::string::npos) return {name};
  std::vector<std::string> programs;
  for (const std::string_view folder : split(path, ':')) programs.push_back(fmt::format("{}/{}", folder, name));
  return programs;
}

std::vector<std::string> folders_for(const std::string& cwd, const GuestSetup& guest, const Account& account) {
  if (cwd.empty()) return {guest.cwd, account.home, "/"};
  if (cwd == "~") return {account.home, "/"};
  if (cwd.starts_with("~/")) return {account.home + cwd.substr(1)};
  if (cwd.starts_with('/')) return {cwd};
  return {(guest.cwd.empty() ? account.home : guest.cwd) + "/" + cwd};
}

std::vector<ResourceLimit> limits_for(const LaunchSettings& settings, std::uint64_t tree_mark) {
  rlimit descriptors{};
  ::getrlimit(RLIMIT_NOFILE, &descriptors);
  descriptors.rlim_cur = settings.descriptor_limit;
  std::vector<ResourceLimit> limits{{RLIMIT_NOFILE, descriptors}, {tree_mark_resource, {tree_mark, RLIM_INFINITY}}};
  // It can be lifted, since it counts what is only reserved, and a sanitizer reserves terabytes.
  if (const rlim_t most = settings.guest.data_rlimit) limits.push_back({RLIMIT_DATA, {most, RLIM_INFINITY}});
  if (const rlim_t most = settings.guest.process_rlimit) limits.push_back({RLIMIT_NPROC, {most, most}});
  return limits;
}

SpawnPlan plan_for(const Command& command, const LaunchSettings& settings, std::uint64_t tree_mark) {
  const Account account = find_account(command.user.empty() ? settings.guest.user : command.user);
  SpawnPlan plan{.folders = folders_for(command.cwd, settings.guest, account),
                 .argv = command.argv.empty() ? std::vector<std::string>{login_shell(account), "-l"} : command.argv,
                 .terminal = command.terminal.has_value(),
                 .limits = limits_for(settings, tree_mark),
                 .shield_agent = settings.is_init};
  const Environment environment = environment_for(command, settings.guest, account);
  for (const auto& [name, value] : environment) plan.environment.push_back(fmt::format("{}={}", name, value));
  plan.programs = programs_for(plan.argv.front(), environment.at("PATH"));
  if (::geteuid() == 0 || account.uid != ::geteuid() || command.user.find(':') != std::string::npos) {
    plan.become = account;
  }
  return plan;
}

// Each of these keeps our ends in `ours`, and returns the command's.
std::array<Fd, 3> open_terminal(TerminalSize size, Launched& ours) {
  ours.out = open_file("/dev/ptmx", O_RDWR | O_NOCTTY);
  const winsize window{.ws_row = size.rows, .ws_col = size.cols};
  check(::ioctl(ours.out.get(), TIOCSWINSZ, &window), "cannot size a terminal");
  check(::unlockpt(ours.out.get()), "cannot unlock a terminal");
  Fd slave(check(::ioctl(ours.out.get(), TIOCGPTPEER, O_RDWR | O_NOCTTY | O_CLOEXEC), "cannot open a terminal"));
  termios modes{};
  ::tcgetattr(slave.get(), &modes);
  modes.c_iflag |= IUTF8;
  ::tcsetattr(slave.get(), TCSANOW, &modes);
  ours.in = duplicate(ours.out.get());
  return {duplicate(slave.get()), duplicate(slave.get()), std::move(slave)};
}

std::array<Fd, 3> open_pipes(const Command& command, Launched& ours) {
  Pipe in = command.input ? make_pipe() : Pipe{.read = open_file("/dev/null", O_RDONLY)};
  Pipe out = make_pipe();
  Pipe err = command.merge_output ? Pipe{.write = duplicate(out.write.get())} : make_pipe();
  ours = {std::move(in.write), std::move(out.read), std::move(err.read)};
  return {std::move(in.read), std::move(out.write), std::move(err.write)};
}

// The kernel says "no such file" of a program that is there, when its interpreter is not.
std::optional<std::string> explain_missing_interpreter(const SpawnPlan& plan) {
  for (const std::string& program : plan.programs) {
    const auto start = try_read_file(program.starts_with('/') ? program : plan.folders.front() + "/" + program, 256);
    if (!start) continue;
    if (!start->starts_with("#!")) return "its loader is missing; it was built for another system";
    const std::string_view line = cut(*start, '\n').first;
    if (line.ends_with('\r')) return "its first line ends in CRLF; save it with LF line endings";
    return fmt::format("its interpreter {} was not found", cut(trim(line.substr(2)), ' ').first);
  }
  return std::nullopt;
}

Outcome explain(const SpawnFailure& failure, const SpawnPlan& plan, const Command& command, const GuestSetup& guest) {
  const auto ending = [](Ending kind, std::string error) { return Outcome{.ending = kind, .error = std::move(error)}; };
  const std::string& name = plan.argv.front();
  const std::string cause = describe_errno(failure.cause);
  using Step = SpawnFailure::Step;
  if (failure.step == Step::user) {
    const std::string why = failure.cause == EINVAL ? "that id does not exist in this sandbox" : cause;
    return ending(Ending::not_started, fmt::format("cannot run as user {}: {}", command.user, why));
  }
  if (failure.step == Step::folder) {
    return ending(Ending::not_started, fmt::format("cannot enter the folder {}: {}", plan.folders.back(), cause));
  }
  if (failure.step != Step::exec || failure.cause == EAGAIN) {
    const std::string why = failure.cause == EAGAIN ? "the limit on processes is reached" : cause;
    return ending(Ending::not_started, fmt::format("cannot start {}: {}", name, why));
  }
  const auto why = failure.cause == ENOENT ? explain_missing_interpreter(plan) : cause;
  if (why) return ending(Ending::not_executable, fmt::format("cannot run {}: {}", name, *why));
  std::string hint = guest.not_found_hint;
  if (name.find(' ') != std::string::npos) hint = "to run a line of shell, use sh -c";
  return ending(Ending::not_found, fmt::format("no such program: {}{}{}", name, hint.empty() ? "" : "; ", hint));
}

}  // namespace

void make_working_folder(const GuestSetup& guest) try {
  if (guest.cwd.empty() || path_exists(guest.cwd)) return;
  const Account owner = find_account(guest.user);
  std::filesystem::create_directories(guest.cwd);
  check(::chown(guest.cwd.c_str(), owner.uid, owner.gid), "cannot change the owner of {}", guest.cwd);
} catch (const std::exception& error) {
  log::error("cannot make the working folder", {{"error", error.what()}});
}

Launched launch(const Command& command, const LaunchSettings& settings, std::uint64_t tree_mark,
                std::atomic<pid_t>& pid) {
  try {
    SpawnPlan plan = plan_for(command, settings, tree_mark);
    Launched ours;
    const auto theirs = command.terminal ? open_terminal(*command.terminal, ours) : open_pipes(command, ours);
    for (size_t index = 0; index < theirs.size(); ++index) {
      const int fd = plan.stdio.at(index) = theirs.at(index).get();
      // Or the command could not open /dev/stdout. Without input, its stdin is the machine's /dev/null.
      const bool shared = index == 0 && !ours.in;
      if (plan.become && plan.become->uid != 0 && !shared) std::ignore = ::fchown(fd, plan.become->uid, -1);
    }
    if (const auto failure = spawn(plan, pid)) return {.failure = explain(*failure, plan, command, settings.guest)};
    return ours;
  } catch (const std::exception& error) {
    return {.failure = Outcome{.ending = Ending::not_started, .error = error.what()}};
  }
}

}  // namespace berth
