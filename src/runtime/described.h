#pragma once

#include "base/process.h"
#include "protocol/codec.h"
#include "runtime/runtime.h"

// The fields of types that both the runtimes and the daemon store.
namespace berth {

BOOST_DESCRIBE_STRUCT(ImageConfig, (), (env, user, workdir))
BOOST_DESCRIBE_STRUCT(Image, (), (name, trees, on_host, config, source, created_at, size))
BOOST_DESCRIBE_STRUCT(Limit, (), (value, required))
BOOST_DESCRIBE_STRUCT(Limits, (), (cpus, memory_mb, disk_gb, processes))
BOOST_DESCRIBE_STRUCT(NetworkSpec, (), (open, allow))
BOOST_DESCRIBE_STRUCT(ProcessIdentity, (), (pid, start_time, boot_id))

}  // namespace berth
