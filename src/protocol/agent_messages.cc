#include "protocol/agent_messages.h"

#include "protocol/codec.h"

namespace berth {

BERTH_MESSAGE(Readiness, state, phase, message, ready_name, updated_at, error)
BERTH_MESSAGE(Health, hostname, agent_version, agent_uptime_sec, userdata_ran, readiness)
BERTH_MESSAGE(Stats, uptime_sec, mem_total_bytes, mem_available_bytes, load1, disk_total_bytes, disk_free_bytes,
              net_rx_bytes, net_tx_bytes, cpus, processes)
BERTH_MESSAGE(ExecMessage, type, timestamp, pid, data, data_base64, stdout, stderr, stdout_base64, stderr_base64,
              invalid_utf8, truncated, exit_code, signal, timed_out, stopped, forced, error, started_at, ended_at)
BERTH_MESSAGE(ShellControl, type, cols, rows)
BERTH_MESSAGE(LineRequest, op, token, command, cwd, env, i, eof, sig)
BOOST_DESCRIBE_STRUCT(LineDisplay, (), (width, height))
BERTH_MESSAGE(LineReply, ok, error, version, capabilities, display, o, e, x)
BERTH_MESSAGE(GuestSetup, env, cwd, user, not_found_hint, abandon_after_ms, memory_bytes, has_network, data_rlimit,
              process_rlimit, sole_session)
BERTH_MESSAGE(VmSetup, guest, hostname, machine_id, entropy, now_ms, is_fork)

}  // namespace berth
