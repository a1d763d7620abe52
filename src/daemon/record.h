#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "base/process.h"
#include "daemon/config.h"
#include "protocol/daemon_messages.h"
#include "runtime/runtime.h"

namespace berth {

// A daemon that finds a sandbox in any phase but `made` removes it, so a step that was cut off leaves nothing.
enum class Phase : std::uint8_t { creating, made, removing };

// What is stored of a sandbox. Whether it runs is not: the runtime is asked.
struct SandboxRecord {
  std::string id;
  std::string name;
  Phase phase = Phase::creating;
  bool persistent = true;
  std::string image;
  Image base;  // What that name stood for when the sandbox was made.
  std::string runtime;
  Limits limits;
  Labels tags;
  Environment env;
  std::vector<SecretUse> secrets;
  NetworkSpec network;
  bool network_is_optional = false;  // Nobody asked for it, so it is left out where the host can give none.
  std::vector<Forward> forwards;
  std::vector<Mount> mounts;
  std::int64_t created_at = 0;
  std::int64_t started_at = 0;
  std::int64_t stopped_at = 0;  // When a daemon saw that its machine had ended.
  std::int64_t suspended_at = 0;
  std::string failure;      // Why its machine last ended, if that was its own fault.
  std::int64_t ttl_ms = 0;  // Counted from each start. 0 is none.
  std::string sole_session;
  std::optional<ProcessIdentity> owner;  // The sandbox is removed when this process ends.
  bool paused = false;                   // On request. Any other pause must not outlast the daemon that began it.
  bool busy_when_paused = false;         // A paused agent cannot be asked.
};

// Fails with Fault::invalid. The name is left empty if none was asked for.
SandboxRecord record_for(const CreateRequest& request, const Config& config);

// Whether it asks to reach more than a sandbox does by default.
bool widens_network(const CreateRequest& request, const Config& config);

// For a fork: persistent, with the parent's settings and a new id. The name may be empty.
SandboxRecord record_like(const SandboxRecord& parent, const std::string& name);

// What its runtime and its agent are told, but for secrets.
MachineSpec spec_of(const SandboxRecord& record, const Config& config);

// A container without a limit has all of the host's.
std::int64_t cpus_of(const Limits& limits);

Instance describe(const SandboxRecord& record, SandboxStatus status);

}  // namespace berth
