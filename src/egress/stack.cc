#include "egress/stack.h"

#include <arpa/inet.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <poll.h>
#include <slirp/libslirp.h>

#include "base/error.h"
#include "egress/frames.h"
#include "egress/host.h"
#include "net/guest_network.h"

namespace berth::egress {
namespace {

constexpr const char* library_name = "libslirp.so.0";

template <class Function>
Function* find(void* library, const char* name) {
  void* function = library != nullptr ? ::dlsym(library, name) : nullptr;
  if (function == nullptr) fail(Fault::unavailable, "cannot load {} from {}", name, library_name);
  return reinterpret_cast<Function*>(function);
}

struct Library {
  void* handle = ::dlopen(library_name, RTLD_LAZY);
  decltype(::slirp_new)* create = find<decltype(::slirp_new)>(handle, "slirp_new");
  decltype(::slirp_add_unix)* add_unix = find<decltype(::slirp_add_unix)>(handle, "slirp_add_unix");
  decltype(::slirp_input)* input = find<decltype(::slirp_input)>(handle, "slirp_input");
  decltype(::slirp_pollfds_fill)* fill = find<decltype(::slirp_pollfds_fill)>(handle, "slirp_pollfds_fill");
  decltype(::slirp_pollfds_poll)* poll = find<decltype(::slirp_pollfds_poll)>(handle, "slirp_pollfds_poll");
};

constexpr std::array<std::pair<int, short>, 5> event_names{{{SLIRP_POLL_IN, POLLIN},
                                                            {SLIRP_POLL_OUT, POLLOUT},
                                                            {SLIRP_POLL_PRI, POLLPRI},
                                                            {SLIRP_POLL_ERR, POLLERR},
                                                            {SLIRP_POLL_HUP, POLLHUP}}};

in_addr address_of(const char* text) { return {::inet_addr(text)}; }

class Stack {
 public:
  Stack(int frames, const Policy& policy, Refusals& refusals) : frames_(frames), policy_(policy), refusals_(refusals) {
    const SlirpConfig config{.version = 1,
                             .in_enabled = true,
                             .vnetwork = address_of(guest_network::network),
                             .vnetmask = address_of(guest_network::mask),
                             .vhost = address_of(guest_network::gateway),
                             .vdhcp_start = address_of(guest_network::guest),
                             .vnameserver = address_of(guest_network::resolver),
                             .if_mtu = guest_network::mtu,
                             .if_mru = guest_network::mtu,
                             .disable_host_loopback = true};
    // Its timers are for IPv6 alone.
    static const SlirpCb callbacks{
        .send_packet = [](const void* frame, size_t size, void* self) { return of(self).send(frame, size); },
        .guest_error = [](const char*, void*) {},
        .clock_get_ns = [](void*) -> std::int64_t {
          return std::chrono::nanoseconds(Clock::now().time_since_epoch()).count();
        },
        .register_poll_fd = [](int, void*) {},
        .unregister_poll_fd = [](int, void*) {},
        .notify = [](void*) {}};
    slirp_ = library_.create(&config, &callbacks, this);
    in_addr proxy = address_of(guest_network::proxy);
    library_.add_unix(slirp_, proxy_socket, &proxy, guest_network::proxy_port);
  }

  void run(int end) {
    while (true) {
      waits_ = {{end, POLLIN}, {frames_, POLLIN}};
      std::uint32_t patience = UINT32_MAX;
      library_.fill(slirp_, &patience, add_wait, this);
      // It asks for a wake-up each second, also when it has no connection.
      const int ready =
          ::poll(waits_.data(), waits_.size(), waits_.size() > 2 || patience < 1000 ? static_cast<int>(patience) : -1);
      if (waits_[0].revents != 0 || (waits_[1].revents & ~POLLIN) != 0) return;
      library_.poll(slirp_, ready < 0 ? 1 : 0, events_of, this);
      if (waits_[1].revents != 0) take_frames();
    }
  }

 private:
  static Stack& of(void* self) { return *static_cast<Stack*>(self); }

  static int add_wait(int socket, int events, void* self) {
    pollfd& wait = of(self).waits_.emplace_back(socket);
    for (const auto& [theirs, ours] : event_names)
      wait.events = static_cast<short>(wait.events | ((events & theirs) != 0 ? ours : 0));
    return static_cast<int>(of(self).waits_.size() - 1);
  }

  static int events_of(int index, void* self) {
    int events = 0;
    for (const auto& [theirs, ours] : event_names)
      events |= (of(self).waits_.at(index).revents & ours) != 0 ? theirs : 0;
    return events;
  }

  // A guest that is only slow is waited for, since TCP takes a lost frame much harder. One that is paused is not.
  ssize_t send(const void* frame, size_t size) {
    pollfd room{frames_, POLLOUT};
    ssize_t sent = 0;
    while ((sent = ::write(frames_, frame, size)) < 0 && errno == EAGAIN && !is_stuck_)
      is_stuck_ = ::poll(&room, 1, 100) == 0;
    if (sent >= 0) is_stuck_ = false;
    return static_cast<ssize_t>(size);
  }

  void take_frames() {
    constexpr int most_in_a_turn = 64;
    for (int count = 0; count < most_in_a_turn; ++count) {
      const ssize_t size = ::read(frames_, buffer_.data(), buffer_.size());
      if (size <= 0) return;
      const Bytes frame = Bytes(buffer_).first(size);
      Judgement judgement = judge_frame(frame, policy_, is_hosts_own);
      if (judgement.passes) judgement = udp_ports_.judge(frame, Clock::now());
      if (judgement.passes) library_.input(slirp_, buffer_.data(), static_cast<int>(size));
      if (judgement.reply.empty()) continue;
      refusals_.note(judgement.refusal);
      send(judgement.reply.data(), judgement.reply.size());
    }
  }

  int frames_;
  const Policy& policy_;
  Refusals& refusals_;
  UdpPorts udp_ports_;
  Library library_;
  Slirp* slirp_ = nullptr;
  std::vector<pollfd> waits_;
  std::vector<std::uint8_t> buffer_ = std::vector<std::uint8_t>(size_t{1} << 16);
  bool is_stuck_ = false;
};

}  // namespace

bool has_stack() {
  static bool found = false;
  if (void* library = found ? nullptr : ::dlopen(library_name, RTLD_LAZY)) found = ::dlclose(library) == 0;
  return found;
}

void run_stack(int frames, int end, const Policy& policy, Refusals& refusals) {
  check(::fcntl(frames, F_SETFL, O_NONBLOCK), "cannot use the network card");
  Stack(frames, policy, refusals).run(end);
}

}  // namespace berth::egress
