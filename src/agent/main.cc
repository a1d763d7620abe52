#include <getopt.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include <array>
#include <tuple>

#include "agent/account.h"
#include "agent/agent.h"
#include "agent/file_helper.h"
#include "agent/machine_report.h"
#include "agent/vm_init.h"
#include "base/log.h"
#include "base/process.h"
#include "base/text.h"
#include "base/version.h"
#include "net/bearer.h"
#include "net/guest_network.h"

namespace berth {
namespace {

constexpr std::string_view usage = R"(Runs commands and terminals in the machine that it is started in.

Usage: berth-agent [OPTIONS]

  --listen ADDRESS        Serve HTTP on unix:PATH, tcp:HOST:PORT or an inherited socket, fd:N. Repeatable
  --line-listen ADDRESS   Serve the line protocol on unix:PATH. Repeatable
  --token-file FILE       Callers on TCP must send this file's token as a bearer token
  --no-auth               Let anyone who can reach a TCP address run commands
  --setup-fd N            For a runtime: read the machine's settings from this socket
  --mount PATH            For a runtime: it has mounted a folder of the host there. Repeatable
  --version, --help

Example:
  berth-agent --listen unix:/tmp/agent.sock &
  curl --unix-socket /tmp/agent.sock -X POST 'http://agent/exec?cmd=uname&args=-a'
)";

struct Options {
  std::vector<std::string> listen;
  std::vector<std::string> line_listen;
  std::optional<std::string> token_file;
  bool no_auth = false;
  std::optional<int> setup_fd;
  std::vector<std::string> mounts;
  std::string text_to_print;
};

Options parse_options(int argc, char** argv) {
  const std::array<option, 9> known{{{"listen", required_argument, nullptr, 'l'},
                                     {"line-listen", required_argument, nullptr, 'L'},
                                     {"token-file", required_argument, nullptr, 't'},
                                     {"no-auth", no_argument, nullptr, 'n'},
                                     {"setup-fd", required_argument, nullptr, 's'},
                                     {"mount", required_argument, nullptr, 'm'},
                                     {"version", no_argument, nullptr, 'v'},
                                     {"help", no_argument, nullptr, 'h'}}};
  Options options;
  for (int found = 0; (found = ::getopt_long(argc, argv, ":h", known.data(), nullptr)) != -1;) {
    switch (found) {
      case 'l': options.listen.emplace_back(optarg); break;
      case 'L': options.line_listen.emplace_back(optarg); break;
      case 't': options.token_file = optarg; break;
      case 'n': options.no_auth = true; break;
      case 's': options.setup_fd = parse_number<int>(optarg).value_or(-1); break;
      case 'm': options.mounts.emplace_back(optarg); break;
      case 'v': return {.text_to_print = fmt::format("berth-agent {}\n", version())};
      case 'h': return {.text_to_print = std::string(usage)};
      case ':': fail(Fault::invalid, "{} needs a value", argv[optind - 1]);
      default: fail(Fault::invalid, "unknown option {}; see --help", argv[optind - 1]);
    }
  }
  if (optind < argc) fail(Fault::invalid, "unexpected argument {}; see --help", argv[optind]);
  if (options.listen.empty() && options.line_listen.empty()) {
    fail(Fault::invalid, "nothing to listen on; give --listen or --line-listen");
  }
  if (options.token_file && options.no_auth) fail(Fault::invalid, "give --token-file or --no-auth, but not both");
  for (const std::string& address : options.listen) {
    if (Listener::guard_of(address) == Listener::Guard::token && !options.token_file && !options.no_auth) {
      fail(Fault::invalid, "any user of this machine can dial {}; give --token-file FILE, or --no-auth", address);
    }
  }
  return options;
}

// Commands must inherit nothing that we were started with.
void shed_inheritance() {
  occupy_standard_descriptors();
  ::close_range(3, ~0U, CLOSE_RANGE_CLOEXEC);
  // Not by way of the C library, which refuses to touch the two signals that its posix_spawn leaves ignored.
  constexpr std::array<unsigned long, 4> default_action{};
  for (int signal = 1; signal < NSIG; ++signal) ::syscall(SYS_rt_sigaction, signal, &default_action, nullptr, NSIG / 8);
}

// Our first byte tells the runtime our pid, and it sends the setup once it has recorded that. If it dies first, we
// meet the end of the stream and exit, so no machine runs that nobody knows of.
GuestSetup read_setup(const Options& options) {
  if (options.setup_fd) {
    std::ignore = write_all(*options.setup_fd, "?");
    return from_json<GuestSetup>(read_up_to(*options.setup_fd, largest_payload));
  }
  GuestSetup setup{.memory_bytes = read_total_memory()};
  if (const auto path = environment_variable("PATH")) setup.env["PATH"] = *path;
  return setup;
}

[[noreturn]] void serve_as_vm(const std::string& mark) {
  occupy_standard_descriptors();
  block_broken_pipe_signal();
  Fd port = boot_vm();
  Loop loop;
  Agent agent(loop, {{.memory_bytes = read_total_memory()}, raise_descriptor_limit(), true}, "");
  agent.serve_vm(std::move(port), mark);
  loop.run(agent.run());
  power_off();
}

[[noreturn]] void serve(const Options& options) {
  shed_inheritance();
  block_broken_pipe_signal();
  const std::string token = options.token_file ? read_token_file(*options.token_file) : "";
  const bool is_init = ::getpid() == 1;
  if (is_init) ::prctl(PR_SET_DUMPABLE, 0);  // Keeps the guest's root out of our memory and descriptors.

  Loop loop;
  const GuestSetup setup = read_setup(options);
  for (const std::string& path : options.mounts) give_mount_to(setup.user, path);
  make_working_folder(setup);
  if (setup.has_network) name_the_resolver();
  Agent agent(loop, {setup, raise_descriptor_limit(), is_init}, token);
  for (const auto& address : options.listen) log::info("listening", {{"address", agent.listen(address)}});
  for (const auto& address : options.line_listen) log::info("listening", {{"lines", agent.listen_for_lines(address)}});
  if (options.setup_fd) std::ignore = write_all(Fd(*options.setup_fd).get(), "!");
  loop.run(agent.run());
  log::info("stopped");
  ::_exit(0);  // Tasks that still serve connections are not worth unwinding.
}

}  // namespace
}  // namespace berth

int main(int argc, char** argv) try {
  if (argc == 5 && argv[1] == berth::file_helper_word) return berth::run_file_helper(argv[2], argv[3], argv[4]);
  if (argc == 3 && argv[1] == berth::vm_init_word && ::getpid() == 1) berth::serve_as_vm(argv[2]);
  const berth::Options options = berth::parse_options(argc, argv);
  if (options.text_to_print.empty()) berth::serve(options);
  return berth::write_all(STDOUT_FILENO, options.text_to_print) == 0 ? 0 : 1;
} catch (const std::exception& error) {
  std::ignore = berth::write_all(STDERR_FILENO, fmt::format("berth-agent: {}\n", error.what()));
  return berth::fault_of(error) == berth::Fault::invalid ? 2 : 1;
}
