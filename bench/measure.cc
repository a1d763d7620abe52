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

Words operator+(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

std::vector<double> time_in_turns(const std::vector<Trial>& trials, Schedule schedule) {
  for (const Trial& warm_up : trials) warm_up();
  std::vector<std::vector<double>> samples(trials.size());
  for (int round = 0; round < schedule.rounds; ++round) {
    for (size_t index = 0; index < trials.size(); ++index) {
      if (schedule.prepare) schedule.prepare();
      std::this_thread::sleep_for(schedule.pause);
      for (int run = 0; run < schedule.burst; ++run) {
        const Time start = Clock::now();
        trials[index]();
        samples[index].push_back(std::chrono::duration<double>(Clock::now() - start).count());
      }
    }
  }
  std::vector<double> medians;
  for (auto& seconds : samples) {
    std::ranges::sort(seconds);
    medians.push_back(seconds[seconds.size() / 2]);
  }
  return medians;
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
  const int status = child.wait().value_or(-1);
  if (status != 0) fail(Fault::failed, "`{}` gave {}", join(argv, " "), status);
  return printed;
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

std::uint64_t resident_bytes(pid_t pid) {
  const std::string status = read_file(fmt::format("/proc/{}/status", pid));
  return parse_number<std::uint64_t>(field_after(status, "VmRSS:")).value_or(0) * kib;
}

}  // namespace berth::bench
