// The rows of docs/performance.md. scripts/bench starts both sides, each with a container named bench, and runs this.
// Usage: berth-bench SCRATCH_FOLDER DOCKERD_PID [WORD...]

#include <fmt/format.h>

#include <filesystem>
#include <thread>
#include <tuple>

#include "async/signals.h"
#include "base/error.h"
#include "base/file.h"
#include "base/process.h"
#include "base/text.h"
#include "base/units.h"
#include "client/client.h"
#include "files.h"
#include "host_access.h"
#include "measure.h"
#include "report.h"
#include "scale.h"
#include "terminals.h"
#include "vms.h"

namespace berth::bench {
namespace {

using namespace std::chrono_literals;

constexpr std::uint64_t bulk_bytes = 512 * mib;

void latency(const Report& report, const Home& home) {
  const Trial run = running({{"berth", "run", "--", "true"}});
  report.compare_hot_and_cold("`berth run -- true`", run, running({{"docker", "run", "--rm", "bench", "true"}}),
                              {"`docker run --rm`", 10}, {.rounds = 7, .burst = 5});
  report.compare("`berth run --network none -- true`", running({{"berth", "run", "--network", "none", "--", "true"}}),
                 running({{"docker", "run", "--rm", "--network", "none", "bench", "true"}}),
                 {"the same with `--network none`"}, {.rounds = 7, .burst = 5});
  report.compare_hot_and_cold("`berth x -- true`", running({berth_x() + Words{"true"}}),
                              running({docker_exec() + Words{"true"}}), {"`docker exec`", 30},
                              {.rounds = 9, .burst = 11});
  report.compare_hot_and_cold("Buffered exec over the API", buffered_exec(home), spawning("/usr/bin/true"),
                              {"spawn and wait", 1.5, true}, {.rounds = 21, .burst = 101});
}

void throughput(const Report& report) {
  const auto compare = [&](const std::string& work, const Words& command, std::uint64_t bytes, double target) {
    report.compare(work, running({berth_x() + command, 0, bytes}), running({docker_exec() + command, 0, bytes}),
                   {"`docker exec`", target}, {.rounds = 9});
  };
  const std::string bulk = "512 MiB of binary output";
  if (report.wants(bulk)) {
    const Words fill{"sh", "-c", fmt::format("head -c {} /dev/urandom > data", bulk_bytes)};
    for (const Words& side : {berth_x(), docker_exec()}) running({side + fill})();
    ::sync();
  }
  compare(bulk, {"cat", "data"}, bulk_bytes, 3);
  compare("1 MiB of binary output", {"head", "-c", "1M", "/dev/urandom"}, mib, 0);
  compare("5 million lines of output", {"seq", "10000000", "14999999"}, 45'000'000, 0);

  const Words sink{"sh", "-c", "cat > /dev/null"};
  report.compare("512 MiB of input", running({berth_x() + sink, bulk_bytes}),
                 running({Words{"docker", "exec", "-i", "bench"} + sink, bulk_bytes}), {"`docker exec -i`"},
                 {.rounds = 9});
}

std::vector<pid_t> children_of(pid_t parent) {
  std::vector<pid_t> children;
  for (const auto& task : std::filesystem::directory_iterator(fmt::format("/proc/{}/task", parent))) {
    const std::string list = try_read_file(task.path() / "children").value_or("");
    for (const std::string_view pid : split(trim(list), ' ')) children.push_back(parse_number<pid_t>(pid).value_or(0));
  }
  return children;
}

pid_t container_shim() {
  const std::string pid = output_of({"docker", "inspect", "--format", "{{.State.Pid}}", "bench"});
  const pid_t init = parse_number<pid_t>(trim(pid)).value_or(0);
  return read_process_status(init).value_or(ProcessStatus{}).parent;
}

// After the rows that both have worked for, so that it shows what they keep.
void memory(const Report& report, const Home& home, pid_t dockerd) {
  if (!report.wants("Idle memory")) return;
  std::this_thread::sleep_for(2s);
  Loop loop;
  Client client(loop, Endpoint::local(home));
  const pid_t agent = loop.run(client.get("bench")).pid.value_or(0);
  const pid_t daemon = parse_number<pid_t>(loop.run(client.info()).pid).value_or(0);
  std::uint64_t docker = resident_bytes(dockerd);
  for (const pid_t containerd : children_of(dockerd)) docker += resident_bytes(containerd);
  Report::memory("Idle memory of the agent", resident_bytes(agent), "containerd's shim",
                 resident_bytes(container_shim()), 3.5);
  Report::memory("Idle memory of the daemon", resident_bytes(daemon), "dockerd and containerd", docker, 15);
}

}  // namespace
}  // namespace berth::bench

int main(int argc, char** argv) try {
  using namespace berth;
  if (argc < 3) fail(Fault::invalid, "run scripts/bench instead");
  block_broken_pipe_signal();
  const Home home = Home::from_environment();
  const bench::Report report({argv + 3, argv + argc});
  bench::latency(report, home);
  bench::throughput(report);
  bench::terminals(report, home, argv[1]);
  bench::file_rows(report, home, argv[1]);
  bench::host_access_rows(report, argv[1]);
  bench::memory(report, home, parse_number<pid_t>(argv[2]).value_or(0));
  bench::scale_rows(report, home);
  bench::vm_rows(report, home, argv[1]);
  return 0;
} catch (const std::exception& error) {
  std::ignore = berth::write_all(STDERR_FILENO, fmt::format("berth-bench: {}\n", error.what()));
  return 1;
}
