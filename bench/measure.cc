#include "measure.h"

#include <spawn.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <memory>
#include <thread>

#include "base/error.h"
#include "base/file.h"
#include "base/process.h"
#include "base/text.h"
#include "base/units.h"

namespace berth::bench {
namespace {

double time_once(const Trial& trial, Chores* chores = nullptr) {
  const Time start = Clock::now();
  trial();
  const std::chrono::duration<double> taken = Clock::now() - start;
  if (chores != nullptr) {
    for (const Trial& chore : std::exchange(*chores, {})) chore();
  }
  return taken.count();
}

double percentile(std::vector<double> samples, size_t rank) {
  std::ranges::sort(samples);
  return samples.at(samples.size() * rank / 100);
}

void require_success(Child& child, const Words& argv) {
  const int status = child.wait().value_or(-1);
  if (status != 0) fail(Fault::failed, "`{}` gave {}", join(argv, " "), status);
}

}  // namespace

Words operator+(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

std::vector<double> time_in_turns(const std::vector<Trial>& trials, Schedule schedule) {
  if (schedule.warm_up) {
    for (const Trial& trial : trials) time_once(trial, schedule.chores);
  }
  std::vector<std::vector<double>> samples(trials.size());
  for (int round = 0; round < schedule.rounds; ++round) {
    for (size_t index = 0; index < trials.size(); ++index) {
      if (schedule.prepare) schedule.prepare();
      std::this_thread::sleep_for(schedule.pause);
      for (int run = 0; run < schedule.burst; ++run)
        samples[index].push_back(time_once(trials[index], schedule.chores));
    }
  }
  std::vector<double> medians;
  medians.reserve(samples.size());
  for (const auto& seconds : samples) medians.push_back(percentile(seconds, 50));
  return medians;
}

double time_tail(const Trial& trial, int runs, Duration pause) {
  std::vector<double> samples;
  for (; runs > 0; --runs) {
    std::this_thread::sleep_for(pause);
    samples.push_back(time_once(trial));
  }
  return percentile(std::move(samples), 99);
}

Trial running(Program program) {
  return [program = std::move(program), block = std::string(128 * kib, 'x')]() mutable {
    Pipe in = program.input_bytes > 0 ? make_pipe() : Pipe{};
    Pipe out = make_pipe();
    Child child({.argv = program.argv, .descriptors = {in.read.get(), out.write.get(), STDERR_FILENO}});
    in.read = Fd();
    out.write = Fd();

    std::uint64_t written = 0;
    while (written < program.input_bytes && write_all(in.write.get(), block) == 0) written += block.size();
    in.write = Fd();
    std::uint64_t printed = 0;
    for (ssize_t size = 0; (size = ::read(out.read.get(), block.data(), block.size())) > 0;) printed += size;

    const int status = child.wait().value_or(-1);
    if (status != 0 || written != program.input_bytes || printed != program.output_bytes) {
      fail(Fault::failed, "`{}` took {} bytes, printed {} and gave {}", join(program.argv, " "), written, printed,
           status);
    }
  };
}

std::string output_of(const Words& argv, int input) {
  Pipe out = make_pipe();
  Child child({.argv = argv, .descriptors = {input, out.write.get(), STDERR_FILENO}});
  out.write = Fd();
  std::string printed = read_up_to(out.read.get(), small_file_limit);
  out.read = Fd();
  require_success(child, argv);
  return printed;
}

Trial awaiting_line(Words argv, std::string line, Chores& chores) {
  return [argv = std::move(argv), line = std::move(line) + '\n', &chores] {
    const auto out = std::make_shared<Pipe>(make_pipe());
    const auto child =
        std::make_shared<Child>(ChildOptions{.argv = argv, .descriptors = {-1, out->write.get(), STDERR_FILENO}});
    out->write = Fd();
    require_equal(join(argv, " "), read_up_to(out->read.get(), line.size()), line);
    chores.emplace_back([argv, child, out] { require_success(*child, argv); });
  };
}

void require_equal(std::string_view what, std::string_view actual, std::string_view expected) {
  if (actual == expected) return;
  fail(Fault::failed, R"({} gave "{}" and not "{}")", what, printable(actual.substr(0, 200)),
       printable(expected.substr(0, 200)));
}

Trial spawning(std::string path) {
  return [path = std::move(path)]() mutable {
    const std::array<char*, 2> argv{path.data(), nullptr};
    pid_t pid = 0;
    int status = -1;
    if (::posix_spawn(&pid, path.c_str(), nullptr, nullptr, argv.data(), &argv[1]) == 0) ::waitpid(pid, &status, 0);
    if (status != 0) fail(Fault::failed, "{} failed", path);
  };
}

Trial requesting(const std::string& socket, const std::string& method_and_target, std::string expected) {
  const auto connection = std::make_shared<Fd>(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  sockaddr_un address{.sun_family = AF_UNIX};
  socket.copy(address.sun_path, sizeof address.sun_path - 1);
  check(::connect(connection->get(), reinterpret_cast<sockaddr*>(&address), sizeof address), "cannot dial {}", socket);

  return [connection, expected = std::move(expected),
          request = fmt::format("{} HTTP/1.1\r\nHost: berth\r\nContent-Length: 0\r\n\r\n", method_and_target)] {
    if (write_all(connection->get(), request) != 0) fail(Fault::failed, "the daemon hung up");
    std::string reply;
    for (std::array<char, 64 * kib> buffer; !reply.ends_with("}\n");) {
      const ssize_t size = ::read(connection->get(), buffer.data(), buffer.size());
      if (size <= 0) fail(Fault::failed, "the daemon hung up");
      reply.append(buffer.data(), size);
    }
    if (reply.find(expected) == std::string::npos) fail(Fault::failed, "the daemon answered {}", reply);
  };
}

Trial buffered_exec(const Home& home) {
  return requesting(home.socket(), "POST /vms/bench/exec?cmd=/usr/bin/true", R"("exit_code":0)");
}

std::uint64_t resident_bytes(pid_t pid, std::string_view kind) {
  const std::string lines =
      read_file(fmt::format("/proc/{}/status", pid)) + read_file(fmt::format("/proc/{}/smaps_rollup", pid));
  const auto kibibytes = parse_number<std::uint64_t>(field_after(lines, kind));
  if (!kibibytes) fail(Fault::failed, "process {} has no {}", pid, kind);
  return *kibibytes * kib;
}

}  // namespace berth::bench
