#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "protocol/json.h"
#include "session/command.h"

namespace berth {

struct Readiness {
  std::optional<std::string> state;
  std::optional<std::string> phase;
  std::optional<std::string> message;
  std::optional<std::string> ready_name;
  std::optional<std::string> updated_at;
  std::optional<std::string> error;
};

struct Health {
  std::string hostname;
  std::string agent_version;
  std::int64_t agent_uptime_sec = 0;
  bool userdata_ran = false;
  std::optional<Readiness> readiness;
};

struct Stats {
  double uptime_sec = 0;
  std::uint64_t mem_total_bytes = 0;
  std::uint64_t mem_available_bytes = 0;
  double load1 = 0;
  std::optional<std::uint64_t> disk_total_bytes;
  std::optional<std::uint64_t> disk_free_bytes;
  std::optional<std::uint64_t> net_rx_bytes;
  std::optional<std::uint64_t> net_tx_bytes;
  std::optional<int> cpus;
  std::optional<std::uint64_t> processes;
};

// The reply to a buffered exec, and with a type, each line of a streamed one.
struct ExecMessage {
  std::optional<std::string> type;
  std::optional<std::string> timestamp;
  std::optional<int> pid;
  std::optional<std::string> data;
  std::optional<std::string> data_base64;
  std::optional<std::string> stdout;
  std::optional<std::string> stderr;
  std::optional<std::string> stdout_base64;
  std::optional<std::string> stderr_base64;
  std::optional<bool> invalid_utf8;
  std::optional<bool> truncated;
  std::optional<int> exit_code;
  std::optional<std::string> signal;
  std::optional<bool> timed_out;
  std::optional<std::string> stopped;
  std::optional<bool> forced;
  std::optional<std::string> error;
  std::optional<std::string> started_at;
  std::optional<std::string> ended_at;
};

// A text frame on /shell.
struct ShellControl {
  std::string type;
  int cols = 0;
  int rows = 0;
};

// What a client of the line protocol sends: a request, or input during an exec.
struct LineRequest {
  std::string op;
  std::string token;
  std::string command;
  std::string cwd;
  Environment env;
  std::optional<std::string> i;
  bool eof = false;
  std::optional<int> sig;
};

struct LineDisplay {
  int width = 1280;
  int height = 800;
};

struct LineReply {
  std::optional<bool> ok;
  std::optional<std::string> error;
  std::optional<int> version;
  std::optional<std::vector<std::string>> capabilities;
  std::optional<LineDisplay> display;
  std::optional<std::string> o;
  std::optional<std::string> e;
  std::optional<int> x;
};

// What a runtime tells the agent that it starts. The defaults are those of an agent on its own.
struct GuestSetup {
  Environment env;
  std::string cwd;
  std::string user;  // The default one, if the image names it.
  std::string not_found_hint;
  std::int64_t abandon_after_ms = 300'000;
  std::uint64_t memory_bytes = 0;
  bool has_network = false;

  // Stand-ins for cgroups, set on each command. 0 is none.
  std::uint64_t data_rlimit = 0;
  std::uint64_t process_rlimit = 0;

  // The key of the one session that the machine is for. The agent exits once that is over and nobody will come for
  // its outcome. If it has a transcript, that is not before the daemon says that it has stored all of it.
  std::string sole_session;
};

// What follows the 101 of a VM's /vm/files: its disk as a tar, and then this name again if that is whole.
inline constexpr std::string_view vm_files_protocol = "berth-tar.v1";

// What follows the 101 of /tunnel: the bytes of a TCP connection.
inline constexpr std::string_view tunnel_protocol = "berth-tunnel.v1";

// Of a VM that waits in a pool. No sandbox can have it.
inline constexpr std::string_view spare_hostname = "SPARE";

// What a VM is told each time it has booted or been restored.
struct VmSetup {
  GuestSetup guest;
  std::string hostname;
  std::string machine_id;
  std::string entropy;
  std::int64_t now_ms = 0;
  bool is_fork = false;  // Then the clients of its sessions are its parent's, and will never come.
};

}  // namespace berth
