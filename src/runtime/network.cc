#include "runtime/network.h"

#include <fcntl.h>
#include <linux/if_tun.h>
#include <net/if.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <thread>

#include "async/signals.h"
#include "base/file.h"
#include "base/text.h"
#include "base/units.h"
#include "egress/proxy.h"
#include "egress/stack.h"
#include "net/guest_network.h"
#include "net/socket.h"
#include "protocol/codec.h"
#include "runtime/described.h"
#include "runtime/jail.h"

namespace berth {

struct NetworkPlan {
  NetworkSpec network;
  std::map<std::string, std::string> host_variables;  // They may hold a password, so this is on no command line.
  bool needs_card = false;
};
BERTH_MESSAGE(NetworkPlan, network, host_variables, needs_card)

namespace {

// Just below QEMU's.
constexpr uid_t network_user = 0x6FFEFFFE;
constexpr int machine_descriptor = 3;
constexpr int frames_descriptor = 4;
constexpr rlim_t most_sockets = 8192;

std::string log_in(const std::string& folder) { return folder + "/network.log"; }

Child start_helper(const NetworkSpec& network, const std::string& folder, int machine, int frames) {
  const std::string json = to_json(NetworkPlan{network, egress::Upstream::variables_here(), frames < 0});
  const Fd plan(check(::memfd_create("plan", MFD_CLOEXEC), "cannot start a network"));
  check(::pwrite(plan.get(), json.data(), json.size(), 0), "cannot start a network");
  const Fd log = open_file(log_in(folder), O_WRONLY | O_CREAT | O_APPEND);
  return Child({.program = "/proc/self/exe",
                .argv = {"berthd", std::string(network_helper_word)},
                .descriptors = {plan.get(), log.get(), log.get(), machine, frames},
                .environment = std::vector<std::string>{}});
}

void make_card_here() {
  const Fd card = open_file(tun_device, O_RDWR);
  ifreq request{};
  guest_network::interface.copy(std::data(request.ifr_name), IFNAMSIZ - 1);
  request.ifr_flags = IFF_TAP | IFF_NO_PI;
  check(::ioctl(card.get(), TUNSETIFF, &request), "cannot make a network card");
  configure_guest_interface();
  check(::dup2(card.get(), frames_descriptor), "cannot make a network card");
}

// There is no way back from the container's namespaces, so a child goes there. It shares our descriptors.
bool make_card_in_container() {
  const long child = check(::syscall(SYS_clone, CLONE_FILES | SIGCHLD, 0, 0, 0, 0), "cannot make a network card");
  if (child == 0) {
    check(::setns(machine_descriptor, CLONE_NEWUSER | CLONE_NEWNET), "cannot enter the container");
    make_card_here();
    ::_exit(0);
  }
  int status = 1;
  ::waitpid(static_cast<pid_t>(child), &status, 0);
  return status == 0;
}

[[noreturn]] void serve(const NetworkPlan& plan) {
  const rlimit sockets{.rlim_cur = most_sockets, .rlim_max = most_sockets};
  ::setrlimit(RLIMIT_NOFILE, &sockets);
  block_broken_pipe_signal();
  const egress::Policy policy(plan.network.open, plan.network.allow);
  const egress::Upstream upstream(plan.host_variables);
  egress::Refusals refusals(STDERR_FILENO);
  // A VM that was restored may have been given the proxy's address under other settings, so there always is one.
  std::thread(egress::serve_proxy, listen_unix(egress::proxy_socket), std::cref(policy), std::cref(upstream),
              std::ref(refusals))
      .detach();
  egress::run_stack(frames_descriptor, machine_descriptor, policy, refusals);
  ::_exit(0);
}

}  // namespace

std::string obstacle_to_any_network() {
  return egress::has_stack() ? "" : "libslirp is missing; run: sudo apt-get install libslirp0";
}

bool needs_proxy(const NetworkSpec& network) {
  return !network.allow.empty() || (network.open && egress::Upstream(egress::Upstream::variables_here()).any());
}

NetworkStart::NetworkStart(const NetworkSpec& network, std::string folder, int machine, int frames)
    : folder_(std::move(folder)), helper_(start_helper(network, folder_, machine, frames)) {}

void NetworkStart::finish() {
  if (helper_.wait(after(std::chrono::minutes(1))) == 0) return;
  const std::string log = read_file_tail(log_in(folder_), 300);
  const auto lines = split(log, '\n');
  fail(Fault::failed, "the network did not start: {}", lines.empty() ? "no reason given" : printable(lines.back()));
}

std::string read_network_log(const std::string& folder) { return read_file_tail(log_in(folder), mib); }

int run_network_helper() try {
  const auto plan = from_json<NetworkPlan>(read_up_to(STDIN_FILENO, mib));
  if (plan.needs_card && !make_card_in_container()) return 1;
  // The resolver's settings change as the host moves, and are replaced and not rewritten.
  enter_jail(
      {.read_only = {"/etc", "/run/NetworkManager", "/run/resolvconf", "/run/systemd/resolve", "/mnt/wsl/resolv.conf"},
       .keeps_network = true,
       .user = network_user});
  if (check(::fork(), "cannot start a network") == 0) serve(plan);
  return 0;
} catch (const std::exception& error) {
  std::ignore = write_all(STDERR_FILENO, fmt::format("{}\n", error.what()));
  ::_exit(1);
}

}  // namespace berth
