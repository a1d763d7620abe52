#include "daemon/record.h"

#include <thread>

#include "base/file.h"
#include "base/home.h"
#include "base/ids.h"
#include "base/text.h"
#include "base/units.h"
#include "daemon/forwards.h"
#include "daemon/limits.h"
#include "egress/policy.h"
#include "egress/proxy.h"
#include "image/host_image.h"
#include "image/tools.h"
#include "protocol/codec.h"
#include "protocol/described.h"
#include "protocol/file_messages.h"
#include "runtime/described.h"
#include "runtime/mounts.h"
#include "runtime/network.h"
#include "session/key.h"

namespace berth {

BOOST_DESCRIBE_ENUM(Phase, creating, made, removing)
BERTH_MESSAGE(SandboxRecord, id, name, phase, persistent, image, base, runtime, limits, tags, env, secrets, network,
              network_is_optional, forwards, mounts, created_at, started_at, stopped_at, suspended_at, failure, ttl_ms,
              sole_session, owner, paused, busy_when_paused)

namespace {

void validate_name(std::string_view name) {
  const bool well_formed = name.size() <= 63 && name.front() >= 'a' && name.front() <= 'z' &&
                           name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-") == std::string_view::npos;
  if (well_formed) return;
  fail(Fault::invalid, "\"{}\" is not a name; use up to 63 of a-z, 0-9 and -, beginning with a letter",
       printable(name.substr(0, 80)));
}

void validate_labels(const Labels& labels) {
  constexpr size_t most_bytes = 16 * kib;
  size_t bytes = 0;
  for (const auto& [name, value] : labels) {
    if (name.empty() || name.find('=') != std::string::npos) fail(Fault::invalid, "a label needs a name without =");
    bytes += name.size() + value.size();
  }
  if (bytes > most_bytes) fail(Fault::invalid, "a sandbox's labels are limited to {} bytes in all", most_bytes);
}

NetworkSpec network_for(const CreateRequest& request, const Config& config) {
  const bool open = request.network == "open" || request.network == "slirp";
  if (!open && !request.network.empty() && request.network != "none")
    fail(Fault::invalid, "the network is open or none, not \"{}\"", printable(request.network.substr(0, 80)));
  if (request.network == "none" && !request.allow.empty())
    fail(Fault::invalid, "a sandbox without a network can be allowed nothing; give only what to allow");
  std::ignore = egress::Policy(open, request.allow);
  return {open || (request.network.empty() && request.allow.empty() && config.network_is_open), request.allow};
}

}  // namespace

bool widens_network(const CreateRequest& request, const Config& config) {
  const NetworkSpec network = network_for(request, config);
  return config.network_is_open ? egress::Policy(network.open, network.allow).names_an_address() : network.any();
}

SandboxRecord record_for(const CreateRequest& request, const Config& config) {
  if (!request.name.empty()) validate_name(request.name);
  validate_labels(request.tags);
  validate(request.env);
  validate(request.forwards);
  for (const SecretUse& use : request.secrets) {
    validate_secret_name(use.name);
    if (!use.env.empty()) validate(Environment{{use.env, ""}});
  }
  if (!request.sole_session.empty() && (request.persistent || !is_session_key(request.sole_session))) {
    fail(Fault::invalid, "sole_session takes a session's key, and needs persistent to be false");
  }
  if (request.ends_with_caller && request.persistent) {
    fail(Fault::invalid, "ends_with_caller needs persistent to be false");
  }
  const std::string runtime = request.runtime.empty() ? config.runtime : request.runtime;
  const bool is_vm = runtime == "qemu";
  return {
      .id = make_uuid_v7(),
      .name = request.name,
      .persistent = request.persistent,
      .image = request.image.empty() ? std::string(is_vm ? debian_image : host_image::name) : request.image,
      .runtime = runtime,
      .limits = limits_for(request, lowered_to(config.caps, is_vm ? defaults_for_vm(config.limits) : config.limits)),
      .tags = request.tags,
      .env = request.env,
      .secrets = request.secrets,
      .network = network_for(request, config),
      .network_is_optional = request.network.empty() && request.allow.empty(),
      .forwards = request.forwards,
      .mounts = checked_mounts(request.mounts, Home::from_environment().path),
      .created_at = unix_ms(),
      .ttl_ms = request.ttl.empty() ? 0 : parse_duration(request.ttl).count(),
      .sole_session = request.sole_session};
}

SandboxRecord record_like(const SandboxRecord& parent, const std::string& name) {
  if (!name.empty()) validate_name(name);
  return {.id = make_uuid_v7(),
          .name = name,
          .image = parent.image,
          .runtime = parent.runtime,
          .limits = parent.limits,
          .tags = parent.tags,
          .env = parent.env,
          .secrets = parent.secrets,
          .network = parent.network,
          .mounts = parent.mounts,
          .created_at = unix_ms(),
          .ttl_ms = parent.ttl_ms};
}

MachineSpec spec_of(const SandboxRecord& record, const Config& config) {
  const ImageConfig& image = record.base.config;
  GuestSetup setup{.env = record.env,
                   .cwd = image.workdir.empty() ? std::string(host_image::working_folder) : image.workdir,
                   .user = image.user,
                   .abandon_after_ms = config.abandon_after.count(),
                   .has_network = record.network.any(),
                   .sole_session = record.sole_session};
  // git would stop half-way through a checkout, to note the branch's upstream in a config that is read-only.
  const auto is_repository = [](const Mount& mount) { return !mount.read_only && path_exists(mount.host + "/.git"); };
  if (std::ranges::any_of(record.mounts, is_repository) && !setup.env.contains("GIT_CONFIG_COUNT")) {
    setup.env.insert(
        {{"GIT_CONFIG_COUNT", "1"}, {"GIT_CONFIG_KEY_0", "branch.autoSetupMerge"}, {"GIT_CONFIG_VALUE_0", "false"}});
  }
  if (needs_proxy(record.network)) setup.env.merge(egress::proxy_variables());
  setup.env.insert(image.env.begin(), image.env.end());
  return {.id = record.id,
          .name = record.name,
          .image = record.base,
          .limits = record.limits,
          .network = record.network,
          .mounts = record.mounts,
          .throwaway = !record.persistent,
          .setup = std::move(setup)};
}

std::int64_t cpus_of(const Limits& limits) {
  static const unsigned host_cpus = std::thread::hardware_concurrency();
  return limits.cpus.value > 0 ? limits.cpus.value : host_cpus;
}

Instance describe(const SandboxRecord& record, SandboxStatus status) {
  const Limits& limits = record.limits;
  Instance instance{.id = record.id,
                    .name = record.name,
                    .status = status,
                    .persistent = record.persistent,
                    .cpus = static_cast<int>(cpus_of(limits)),
                    .memory_mb = limits.memory_mb.value,
                    .disk_gb = limits.disk_gb.value,
                    .max_processes = limits.processes.value,
                    .image = record.image,
                    .runtime = record.runtime,
                    .created_at = rfc3339_millis(record.created_at),
                    .network = record.network.open ? "open" : "none"};
  if (!record.network.allow.empty()) instance.allow = record.network.allow;
  if (!record.forwards.empty()) instance.forwards = record.forwards;
  if (!record.mounts.empty()) instance.mounts = record.mounts;
  if (status == SandboxStatus::stopped && record.stopped_at >= record.started_at) {
    instance.stopped_at = rfc3339_millis(record.stopped_at);
  }
  if (status == SandboxStatus::suspended) instance.suspended_at = rfc3339_millis(record.suspended_at);
  if (status == SandboxStatus::stopped && !record.failure.empty()) instance.error = record.failure;
  if (!record.tags.empty()) instance.tags = record.tags;
  if (record.ttl_ms > 0 && (status == SandboxStatus::running || status == SandboxStatus::paused)) {
    instance.expires_at = rfc3339_millis(record.started_at + record.ttl_ms);
  }
  return instance;
}

}  // namespace berth
