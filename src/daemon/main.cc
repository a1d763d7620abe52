#include <malloc.h>
#include <sys/stat.h>
#include <unistd.h>

#include <string>
#include <tuple>
#include <vector>

#include "base/error.h"
#include "base/log.h"
#include "base/version.h"
#include "daemon/daemon.h"
#include "daemon/home_claim.h"
#include "runtime/container/helper.h"
#include "runtime/mounts.h"
#include "runtime/network.h"
#include "runtime/qemu/launch.h"

namespace berth {
namespace {

constexpr std::string_view usage = R"(Manages the sandboxes of one BERTH_HOME. The berth command starts it when needed.

Usage: berthd [OPTIONS]

  --background      Once listening, log to BERTH_HOME/berthd.log and not to stderr
  --version, --help

Example:
  BERTH_LISTEN=127.0.0.1:9000 berthd
)";

[[noreturn]] void exit_with(const std::exception& error) {
  std::ignore = write_all(STDERR_FILENO, fmt::format("berthd: {}\n", error.what()));
  ::_exit(fault_of(error) == Fault::conflict ? home_taken_status : 1);
}

[[noreturn]] void serve(bool background) {
  occupy_standard_descriptors();
  block_broken_pipe_signal();
  raise_descriptor_limit();
  ::umask(077);
  ::mallopt(M_ARENA_MAX, 1);  // What a worker's own arena has freed at its top is never given back.

  const Home home = Home::from_environment();
  const Fd claim = claim_home(home);
  ::setenv("BERTH_HOME", home.path.c_str(), 1);  // It may have been relative.
  check(::chdir("/"), "cannot enter /");
  Loop loop;
  Daemon daemon(loop, home);
  // Either way we leave without unwinding, since tasks and workers may still refer to the daemon.
  try {
    loop.run(daemon.run([&] {
      if (background) log::redirect_to(home.log());
    }));
  } catch (const std::exception& error) {
    exit_with(error);
  }
  ::_exit(0);
}

int run(const std::vector<std::string>& arguments) {
  const std::string first = arguments.empty() ? "" : arguments.front();
  if (first == helper_word) return run_helper(std::span(arguments).subspan(1));
  if (first == qemu_helper_word) return run_qemu_helper(std::span(arguments).subspan(1));
  if (first == mount_helper_word) return run_mount_helper(std::span(arguments).subspan(1));
  if (first == network_helper_word) return run_network_helper();
  if (first == "--help" || first == "-h") return write_all(STDOUT_FILENO, usage) == 0 ? 0 : 1;
  if (first == "--version") return write_all(STDOUT_FILENO, fmt::format("berthd {}\n", version())) == 0 ? 0 : 1;
  if (arguments.size() == (first == "--background" ? 1 : 0)) serve(!arguments.empty());
  std::ignore = write_all(STDERR_FILENO, fmt::format("berthd: unexpected argument {}; see --help\n", arguments.back()));
  return 2;
}

}  // namespace
}  // namespace berth

int main(int argc, char** argv) try {
  return berth::run({argv + 1, argv + argc});
} catch (const std::exception& error) {
  berth::exit_with(error);
}
