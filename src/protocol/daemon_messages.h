#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "protocol/json.h"
#include "session/command.h"

namespace berth {

using Labels = std::map<std::string, std::string>;

// A secret that a sandbox gets at each start: in a variable, at a path, or with neither at its usual path.
struct SecretUse {
  std::string name;
  std::string env;
  std::string path;
};

// A port of the host's loopback that leads to one of the guest's. A host port of 0 asks for a free one.
struct Forward {
  std::uint16_t host_port = 0;
  std::uint16_t guest_port = 0;
  std::optional<std::string> proto;
  std::optional<std::string> error;  // Why it does not listen, although the sandbox runs.
};

// As `berth fwd ls` gives it.
struct SandboxForward {
  std::string sandbox;
  std::uint16_t host_port = 0;
  std::uint16_t guest_port = 0;
  std::optional<std::string> error;
};

// A folder of the host that a sandbox sees. Both paths are absolute.
struct Mount {
  std::string host;
  std::string guest;
  bool read_only = false;
};

// A limit of 0 asks for the default.
struct CreateRequest {
  std::string name;
  bool persistent = true;  // Otherwise it is removed when it stops.
  int cpus = 0;
  std::int64_t memory_mb = 0;
  std::int64_t disk_gb = 0;
  std::int64_t max_processes = 0;
  std::string image;
  std::string runtime;
  Labels tags;
  Environment env;
  std::vector<SecretUse> secrets;
  std::string network;  // open or none. If empty, the default, or with `allow` nothing but those.
  std::vector<std::string> allow;
  std::vector<Forward> forwards;
  std::vector<Mount> mounts;
  std::string ttl;
  std::string sole_session;       // The key of a session; the sandbox stops when that is over.
  std::string from;               // A sandbox to fork. Then only the name counts.
  bool from_pool = false;         // Of the first pool's image and size. Then only the name counts.
  std::string userdata;           // A script, which runs once.
  bool ends_with_caller = false;  // On the Unix socket: the sandbox is removed when the calling process ends.
};

// Also refuses, by name, a field of the wire format that asks for something berth cannot give.
CreateRequest parse_create_request(std::string_view body);

enum class SandboxStatus : std::uint8_t { creating, running, paused, suspended, stopped, removing, error };

std::string_view name_of(SandboxStatus status);

struct Instance {
  std::string id;
  std::string name;
  SandboxStatus status = SandboxStatus::creating;
  bool persistent = true;
  int cpus = 0;
  std::int64_t memory_mb = 0;
  std::int64_t disk_gb = 0;
  std::int64_t max_processes = 0;
  std::string image;
  std::string runtime;
  std::string created_at;
  std::string suspended_at = "0001-01-01T00:00:00Z";
  std::optional<std::string> expires_at;
  std::optional<std::string> stopped_at;
  std::string network;  // open or none, beside what is allowed.
  std::optional<std::vector<std::string>> allow;
  std::optional<std::vector<Forward>> forwards;
  std::optional<std::vector<Mount>> mounts;
  std::optional<Labels> tags;
  std::optional<std::string> error;
  std::optional<int> pid;
};

struct ImageInfo {
  std::string name;
  std::string source;
  std::uint64_t size = 0;  // Of its layers, unpacked.
  std::optional<std::string> created_at;
  Environment env;
  std::string user;
  std::string workdir;
};

// The body of each POST under /images.
struct ImageRequest {
  std::string name;
  std::string path;
  std::vector<std::string> packages;
  std::string sandbox;
};

// A fork takes the names, and a clone the name.
struct ForkRequest {
  std::vector<std::string> names;
  std::string name;
};

// A line of the progress of making a sandbox or an image.
struct CreateEvent {
  std::string phase;
  std::optional<std::string> message;
  std::optional<std::string> name;
  std::optional<std::string> error;
  std::optional<int> status;  // The HTTP status that the error would have had.
  std::optional<Instance> instance;
  std::optional<ImageInfo> image;
};

struct PoolInfo {
  std::string image;
  std::int64_t cpus = 0;
  std::int64_t memory_mb = 0;
  std::int64_t disk_gb = 0;
  size_t desired = 0;
  size_t ready = 0;
  std::optional<std::string> error;  // Why it could not be filled.
};

// The first three are of all pools together.
struct PoolStatus {
  bool enabled = false;
  size_t desired = 0;
  size_t ready = 0;
  std::vector<PoolInfo> pools;
};

struct DrainReply {
  size_t drained = 0;
};

struct ActionReply {
  std::string message;
  std::string name;
};

struct ErrorReply {
  std::string error;
};

struct LogReply {
  std::string log;
};

struct ProbeReply {
  std::string status;
  std::optional<size_t> agent_count;
  std::optional<std::string> reason;
};

// All strings, as the wire format has it. "0" is no cap.
struct DaemonInfo {
  std::string name = "berth";
  std::string version;
  std::string url;
  std::string socket;
  std::string pid;
  std::string max_vms = "0";
  std::string max_cpus_total = "0";
  std::string max_memory_mb_total = "0";
  std::string max_cpus_per_vm = "0";
  std::string max_memory_mb_per_vm = "0";
};

struct ShutdownReply {
  size_t sandboxes_running = 0;
};

enum class Verdict : std::uint8_t { ok, warning, failed };

std::string_view name_of(Verdict verdict);

struct Finding {
  std::string name;
  Verdict verdict = Verdict::ok;
  std::string detail;  // With the fix, unless it is ok.
};

}  // namespace berth
