#include "protocol/daemon_messages.h"

#include "base/text.h"
#include "base/version.h"
#include "protocol/codec.h"
#include "protocol/described.h"

namespace berth {

BOOST_DESCRIBE_ENUM(Verdict, ok, warning, failed)

BERTH_MESSAGE(CreateRequest, name, persistent, cpus, memory_mb, disk_gb, max_processes, image, runtime, tags, env,
              secrets, network, allow, forwards, mounts, ttl, sole_session, from, from_pool, userdata, ends_with_caller)
BOOST_DESCRIBE_STRUCT(PoolInfo, (), (image, cpus, memory_mb, disk_gb, desired, ready, error))
BERTH_MESSAGE(PoolStatus, enabled, desired, ready, pools)
BERTH_MESSAGE(DrainReply, drained)
BERTH_MESSAGE(Instance, id, name, status, persistent, cpus, memory_mb, disk_gb, max_processes, image, runtime,
              created_at, suspended_at, expires_at, stopped_at, network, allow, forwards, mounts, tags, error, pid)
BERTH_JSON(Forward)
BOOST_DESCRIBE_STRUCT(SandboxForward, (), (sandbox, host_port, guest_port, error))
BERTH_JSON(std::vector<SandboxForward>)
BERTH_JSON(std::vector<Instance>)
BERTH_MESSAGE(ImageInfo, name, source, size, created_at, env, user, workdir)
BERTH_JSON(std::vector<ImageInfo>)
BERTH_MESSAGE(ImageRequest, name, path, packages, sandbox)
BERTH_MESSAGE(ForkRequest, names, name)
BERTH_MESSAGE(CreateEvent, phase, message, name, error, status, instance, image)
BERTH_MESSAGE(ActionReply, message, name)
BERTH_MESSAGE(ErrorReply, error)
BERTH_MESSAGE(LogReply, log)
BERTH_MESSAGE(ProbeReply, status, agent_count, reason)
BERTH_MESSAGE(DaemonInfo, name, version, url, socket, pid, max_vms, max_cpus_total, max_memory_mb_total,
              max_cpus_per_vm, max_memory_mb_per_vm)
BERTH_MESSAGE(ShutdownReply, sandboxes_running)
BERTH_MESSAGE(Finding, name, verdict, detail)
BERTH_JSON(std::vector<Finding>)
BERTH_JSON(Labels)

std::string_view name_of(SandboxStatus status) { return boost::describe::enum_to_string(status, ""); }

std::string_view name_of(Verdict verdict) { return boost::describe::enum_to_string(verdict, ""); }

CreateRequest parse_create_request(std::string_view body) {
  CreateRequest request;
  if (trim(body).empty()) return request;
  if (to_valid_utf8(body) != body) fail(Fault::invalid, "the request is not UTF-8");
  const boost::json::value value = codec::parse(body);
  codec::expect(value.is_object(), "the JSON", "an object");
  codec::decode(value, request, "the JSON");

  const boost::json::object& fields = value.get_object();
  codec::refuse_fields(fields, {"gpu", "socket_forwards"});
  if (request.from_pool && !request.from.empty()) fail(Fault::invalid, "give from or from_pool, but not both");
  if (const auto* arch = fields.if_contains("arch"); codec::asks_for_something(arch) && *arch != host_architecture) {
    fail(Fault::invalid, "\"arch\" must be the host's, which is {}", host_architecture);
  }
  return request;
}

}  // namespace berth
