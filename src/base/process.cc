#include "base/process.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <csignal>
#include <cstdlib>
#include <cstring>

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"

namespace berth {
namespace {

const std::string& boot_id() {
  static const std::string id(trim(read_file("/proc/sys/kernel/random/boot_id")));
  return id;
}

Fd open_pidfd(pid_t pid) { return Fd(static_cast<int>(::syscall(SYS_pidfd_open, pid, 0))); }

class SpawnSettings {
 public:
  explicit SpawnSettings(const ChildOptions& options) {
    ::posix_spawn_file_actions_init(&actions);
    ::posix_spawnattr_init(&attributes);
    sigset_t signals;
    ::sigemptyset(&signals);
    ::posix_spawnattr_setsigmask(&attributes, &signals);
    ::sigfillset(&signals);
    ::posix_spawnattr_setsigdefault(&attributes, &signals);
    ::posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

    const int count = static_cast<int>(options.descriptors.size());
    for (int target = 0; target < count; ++target) place(options.descriptors[target], target, count);
    ::posix_spawn_file_actions_addclosefrom_np(&actions, count);
    if (!options.folder.empty()) ::posix_spawn_file_actions_addchdir_np(&actions, options.folder.c_str());
  }
  SpawnSettings(const SpawnSettings&) = delete;
  ~SpawnSettings() {
    ::posix_spawnattr_destroy(&attributes);
    ::posix_spawn_file_actions_destroy(&actions);
  }

  posix_spawn_file_actions_t actions{};
  posix_spawnattr_t attributes{};

 private:
  void place(int source, int target, int count) {
    if (source < 0) {
      ::posix_spawn_file_actions_addopen(&actions, target, "/dev/null", O_RDWR, 0);
      return;
    }
    // A source among the earlier targets would be overwritten before its turn.
    if (source < target) source = moved_.emplace_back(::fcntl(source, F_DUPFD_CLOEXEC, count)).get();
    ::posix_spawn_file_actions_adddup2(&actions, source, target);
  }

  std::vector<Fd> moved_;
};

}  // namespace

std::optional<ProcessStatus> read_process_status(pid_t pid) {
  const auto line = try_read_file(fmt::format("/proc/{}/stat", pid));
  if (!line) return std::nullopt;
  // The name may hold spaces and parentheses, so count from the last of those.
  const auto fields = split(std::string_view(*line).substr(line->rfind(')') + 1), ' ');
  if (fields.size() < 20) return std::nullopt;
  return ProcessStatus{.state = fields[0][0],
                       .parent = parse_number<pid_t>(fields[1]).value_or(0),
                       .session = parse_number<pid_t>(fields[3]).value_or(0),
                       .start_time = parse_number<std::uint64_t>(fields[19]).value_or(0)};
}

std::optional<ProcessIdentity> identify_process(pid_t pid) {
  const auto status = read_process_status(pid);
  if (!status) return std::nullopt;
  return ProcessIdentity{pid, status->start_time, boot_id()};
}

Fd open_process(const ProcessIdentity& identity) {
  // Open first: if the identity still matches afterwards, the descriptor is of that process.
  Fd pidfd = open_pidfd(identity.pid);
  if (!pidfd && errno != ESRCH && errno != EINVAL && errno != ENOENT) check(-1, "cannot watch pid {}", identity.pid);
  const auto now = identify_process(identity.pid);
  if (!now || now->start_time != identity.start_time || now->boot_id != identity.boot_id) return {};
  return pidfd;
}

void signal_process(int pidfd, int signal) { ::syscall(SYS_pidfd_send_signal, pidfd, signal, nullptr, 0); }

Child::Child(const ChildOptions& options) {
  const SpawnSettings settings(options);
  const std::string& program = options.program.empty() ? options.argv.at(0) : options.program;
  const auto argv = c_strings(options.argv);
  const auto environment = options.environment ? c_strings(*options.environment) : std::vector<char*>();
  errno = ::posix_spawnp(&pid_, program.c_str(), &settings.actions, &settings.attributes, argv.data(),
                         options.environment ? environment.data() : environ);
  if (errno != 0) check(-1, "cannot run {}", program);
  pidfd_ = open_pidfd(pid_);
  if (pidfd_) return;
  const int cause = errno;
  ::kill(pid_, SIGKILL);
  ::waitpid(pid_, nullptr, 0);
  fail(Fault::failed, "cannot watch {}: {}", program, describe_errno(cause));
}

Child::~Child() {
  if (!pidfd_) return;
  signal_process(pidfd_.get(), SIGKILL);
  wait(after(std::chrono::seconds(5)));
}

std::optional<int> Child::wait(Time deadline) {
  if (pidfd_ && wait_until_readable(pidfd_.get(), deadline)) {
    int status = 0;
    ::waitpid(pid_, &status, 0);
    status_ = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
    pidfd_ = Fd();
  }
  return status_;
}

std::vector<char*> c_strings(std::span<const std::string> strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (const std::string& text : strings) pointers.push_back(const_cast<char*>(text.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

std::optional<std::string> find_program(const std::string& name) {
  const auto runnable = [](const std::string& path) { return ::access(path.c_str(), X_OK) == 0; };
  if (name.find('/') != std::string::npos) return runnable(name) ? std::optional(name) : std::nullopt;
  const std::string search = environment_variable("PATH").value_or("") + ":/usr/bin:/usr/sbin";
  for (const std::string_view folder : split(search, ':')) {
    std::string path = fmt::format("{}/{}", folder, name);
    if (folder.starts_with('/') && runnable(path)) return path;
  }
  return std::nullopt;
}

std::optional<std::string> environment_variable(const char* name) {
  const char* value = std::getenv(name);
  if (value == nullptr || *value == '\0') return std::nullopt;
  return value;
}

int parse_signal(std::string_view text) {
  for (int signal = 1; signal < NSIG; ++signal) {
    const std::string name = signal_name(signal);
    if (text == name || text == name.substr(3) || text == std::to_string(signal)) return signal;
  }
  fail(Fault::invalid, "\"{}\" is not a signal; write one like SIGINT", printable(text.substr(0, 40)));
}

std::string signal_name(int signal) {
  const char* name = ::sigabbrev_np(signal);
  return name != nullptr ? fmt::format("SIG{}", name) : fmt::format("SIG{}", signal);
}

}  // namespace berth
