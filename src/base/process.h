#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/fd.h"
#include "base/time.h"

namespace berth {

struct ProcessStatus {
  char state = '?';
  pid_t parent = 0;
  pid_t session = 0;
  std::uint64_t start_time = 0;  // In clock ticks since boot.
};

// Nothing if the process is gone.
std::optional<ProcessStatus> read_process_status(pid_t pid);

// Names one process for good, although pids are reused, within a boot and across boots.
struct ProcessIdentity {
  pid_t pid = 0;
  std::uint64_t start_time = 0;
  std::string boot_id;
};

std::optional<ProcessIdentity> identify_process(pid_t pid);

// A pidfd, which turns readable when the process ends; empty if it is gone already.
Fd open_process(const ProcessIdentity& identity);

void signal_process(int pidfd, int signal);

struct ChildOptions {
  std::string program;  // A path. If empty, argv[0] is looked up on PATH.
  std::vector<std::string> argv;
  std::vector<int> descriptors;  // Become 0, 1, 2 and so on; -1 is /dev/null. No others are inherited.
  std::string folder;
  std::optional<std::vector<std::string>> environment;  // Ours, if not given.
};

// A program on this machine, in a session of its own. It is killed with this object, unless it ended or was let go.
class Child {
 public:
  explicit Child(const ChildOptions& options);
  Child(Child&&) = default;
  ~Child();

  [[nodiscard]] pid_t pid() const { return pid_; }

  // Blocks. The exit code, or 128+N for signal N; nothing if it still runs at the deadline.
  std::optional<int> wait(Time deadline = never);
  void let_go() { pidfd_ = Fd(); }

 private:
  pid_t pid_ = 0;
  Fd pidfd_;
  std::optional<int> status_;
};

// The null-terminated array that exec wants; it points into `strings`.
std::vector<char*> c_strings(std::span<const std::string> strings);

std::optional<std::string> find_program(const std::string& name);

// Nothing if the variable is unset or empty.
std::optional<std::string> environment_variable(const char* name);

// 15 is "SIGTERM".
std::string signal_name(int signal);
// SIGTERM, TERM or 15. Fails on anything else.
int parse_signal(std::string_view text);

}  // namespace berth
