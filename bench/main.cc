// The rows of docs/performance.md. scripts/bench starts both sides, each with a container named bench, and runs this.

#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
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
#include "measure.h"

namespace berth::bench {
namespace {

using namespace std::chrono_literals;
using Words = std::vector<std::string>;

constexpr std::uint64_t bulk_bytes = 512 * mib;

Words operator+(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Words berth_x() { return {"berth", "x", "bench", "--"}; }
Words docker_exec() { return {"docker", "exec", "bench"}; }

// How many times better than the peer; against a floor, that is below 1.
struct Goal {
  std::string peer;
  double ratio = 0;  // 0 if none is set.
  bool is_floor = false;
};

class Report {
 public:
  explicit Report(Words filters) : filters_(std::move(filters)) {
    fmt::print("\n| Work | berth | Peer | Its figure | Ratio | Target |\n|---|--:|---|--:|--:|---|\n");
  }

  [[nodiscard]] bool wants(std::string_view work) const {
    return filters_.empty() || std::ranges::any_of(filters_, [&](auto& word) { return work.find(word) != work.npos; });
  }

  void compare(const std::string& work, const Trial& ours, const Trial& theirs, const Goal& goal,
               Schedule schedule) const {
    if (!wants(work)) return;
    const auto seconds = time_in_turns({ours, theirs}, schedule);
    const double ratio = goal.is_floor ? seconds[0] / seconds[1] : seconds[1] / seconds[0];
    const bool met = goal.is_floor ? ratio <= goal.ratio : ratio >= goal.ratio;
    const std::string target =
        fmt::format("{}{}x: {}", goal.is_floor ? "within " : "", goal.ratio, met ? "met" : "missed");
    row(work, time_of(seconds[0]), goal.peer, time_of(seconds[1]),
        fmt::format("{:.{}f}x {}", ratio, ratio < 10 ? 2 : 0, goal.is_floor ? "the floor" : "as fast"),
        goal.ratio > 0 ? target : "");
  }

  // Caches cool and cores sleep during a pause, and an agent's commands come after one.
  void compare_hot_and_cold(const std::string& work, const Trial& ours, const Trial& theirs, const Goal& goal,
                            Schedule hot) const {
    compare(work, ours, theirs, goal, hot);
    compare(work + ", after a pause", ours, theirs, goal, {.rounds = 21, .pause = 300ms});
  }

  static void memory(std::string_view work, std::uint64_t ours, std::string_view peer, std::uint64_t theirs,
                     double most) {
    const auto megabytes = [](std::uint64_t bytes) { return static_cast<double>(bytes) / 1e6; };
    row(work, fmt::format("{:.1f} MB", megabytes(ours)), peer, fmt::format("{:.1f} MB", megabytes(theirs)),
        fmt::format("{:.1f}x as small", megabytes(theirs) / megabytes(ours)),
        fmt::format("{} MB: {}", most, megabytes(ours) <= most ? "met" : "missed"));
  }

 private:
  static std::string time_of(double seconds) {
    return fmt::format("{:.{}f} ms", seconds * 1e3, seconds < 0.01 ? 2 : 0);
  }

  template <class... Cells>
  static void row(const Cells&... cells) {
    fmt::print("| {} | {} | {} | {} | {} | {} |\n", cells...);
    std::ignore = std::fflush(stdout);
  }

  Words filters_;
};

void latency(const Report& report, const Home& home) {
  const Trial run = running({{"berth", "run", "--", "true"}});
  report.compare_hot_and_cold("`berth run -- true`", run, running({{"docker", "run", "--rm", "bench", "true"}}),
                              {"`docker run --rm`", 10}, {.rounds = 7, .burst = 5});
  report.compare("`berth run -- true`, like for like", run,
                 running({{"docker", "run", "--rm", "--network", "none", "bench", "true"}}),
                 {"the same with `--network none`"}, {.rounds = 7, .burst = 5});
  report.compare_hot_and_cold("`berth x -- true`", running({berth_x() + Words{"true"}}),
                              running({docker_exec() + Words{"true"}}), {"`docker exec`", 30},
                              {.rounds = 9, .burst = 11});
  report.compare_hot_and_cold("Buffered exec over the API",
                              requesting(home.socket(), "/vms/bench/exec?cmd=/usr/bin/true", R"("exit_code":0)"),
                              spawning("/usr/bin/true"), {"spawn and wait", 1.5, true}, {.rounds = 21, .burst = 101});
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
  Pipe out = make_pipe();
  const Child docker({.argv = {"docker", "inspect", "--format", "{{.State.Pid}}", "bench"},
                      .descriptors = {-1, out.write.get(), STDERR_FILENO}});
  out.write = Fd();
  const pid_t init = parse_number<pid_t>(trim(read_up_to(out.read.get(), 100))).value_or(0);
  return read_process_status(init).value_or(ProcessStatus{}).parent;
}

// Last, so that it shows what they keep after all that work.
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
  if (argc < 2) fail(Fault::invalid, "run scripts/bench instead");
  block_broken_pipe_signal();
  const Home home = Home::from_environment();
  const bench::Report report({argv + 2, argv + argc});
  bench::latency(report, home);
  bench::throughput(report);
  bench::memory(report, home, parse_number<pid_t>(argv[1]).value_or(0));
  return 0;
} catch (const std::exception& error) {
  std::ignore = berth::write_all(STDERR_FILENO, fmt::format("berth-bench: {}\n", error.what()));
  return 1;
}
