// Each session is a `cat` that waits on its terminal. Each observer has a connection of its own to the daemon, and
// speaks the session protocol, as `berth session attach` does. After a failure, scripts/bench removes the containers.

#include "scale.h"

#include <fmt/format.h>

#include <algorithm>
#include <ctime>
#include <list>
#include <thread>

#include "async/together.h"
#include "base/error.h"
#include "base/text.h"
#include "client/client.h"

namespace berth::bench {
namespace {

using namespace std::chrono_literals;

constexpr size_t container_count = 200;
constexpr size_t session_count = 1000;
constexpr size_t observer_count = 500;
constexpr auto idle_time = 10s;

struct Observer final : OutputSink {
  Observer(Client& client, const SessionView& session)
      : attachment(client.dialer(session.instance_id),
                   {.key = session.command_id, .control = false, .terminal = true, .view = View::live}) {}

  Task<> watch() { co_await attachment.run(*this); }

  Task<> on_output(FrameType, std::string_view bytes) override {
    seen += bytes;
    co_return;
  }

  Attachment attachment;
  std::string seen;
};

double cpu_seconds(const std::vector<pid_t>& processes) {
  double seconds = 0;
  for (const pid_t pid : processes) {
    clockid_t clock{};
    timespec used{};
    if (::clock_getcpuclockid(pid, &clock) != 0 || ::clock_gettime(clock, &used) != 0)
      fail(Fault::failed, "process {} has gone", pid);
    seconds += static_cast<double>(used.tv_sec) + (static_cast<double>(used.tv_nsec) / 1e9);
  }
  return seconds;
}

double exec_tail(const Home& home) {
  const Trial exec = buffered_exec(home);
  exec();
  return time_tail(exec, 5000, 1ms);
}

class Crowd {
 public:
  Crowd(Loop& loop, const Home& home) : client_(loop, Endpoint::local(home)) {}

  Task<> gather() {
    processes_.push_back(parse_number<pid_t>((co_await client_.info()).pid).value());
    while (containers_.size() < container_count) {
      const Instance container = co_await client_.create({});
      containers_.push_back(container.id);
      processes_.push_back(container.pid.value());
    }
    for (size_t index = 0; index < session_count; ++index)
      watched_ = co_await client_.create_session(containers_[index % container_count], {.command = "cat"});
    while (observers_.size() < observer_count) observers_.emplace_back(client_, watched_);
  }

  // Runs the work while the observers are attached, and fails unless all is there both before and after it.
  Task<> attend(Task<> work) {
    std::vector<Task<>> watching;
    for (Observer& observer : observers_) watching.push_back(observer.watch());
    co_await together(all_of(std::move(watching)), between_roll_calls(std::move(work)), [this] {
      for (Observer& observer : observers_) observer.attachment.leave();
    });
  }

  Task<> disperse() {
    for (const std::string& id : containers_)
      co_await client_.remove(id, Client::Removal::regardless, Client::Keep::nothing);
  }

  // The daemon and the agents.
  [[nodiscard]] const std::vector<pid_t>& processes() const { return processes_; }

 private:
  Task<> between_roll_calls(Task<> work) {
    co_await call_roll();
    co_await std::move(work);
    co_await call_roll();
  }

  Task<> call_roll() {
    const std::string marker = random_hex(16);
    co_await client_.drive(watched_.session_id, {.write = {{.text = marker + '\r'}}});
    const Time deadline = after(60s);
    for (const Observer& observer : observers_) {
      while (observer.seen.find(marker) == std::string::npos) {
        if (Clock::now() > deadline) fail(Fault::failed, "an observer did not see what was typed");
        co_await sleep_for(10ms);
      }
    }
    size_t running = 0;
    size_t observing = 0;
    for (const SessionView& session : co_await client_.sessions()) {
      if (!session.outcome && std::ranges::count(containers_, session.instance_id) > 0) ++running;
      observing += session.membership.observers.size();
    }
    if (running != session_count || observing != observer_count)
      fail(Fault::failed, "there are {} sessions and {} observers", running, observing);
  }

  Client client_;
  std::vector<std::string> containers_;
  std::vector<pid_t> processes_;
  SessionView watched_;
  std::list<Observer> observers_;
};

void idle_rows(const std::vector<pid_t>& processes) {
  std::this_thread::sleep_for(5s);  // What was just typed is still being archived.
  const double before = cpu_seconds(processes);
  std::this_thread::sleep_for(idle_time);
  Report::alone("At scale, idle CPU of the daemon and all agents, of one core",
                (cpu_seconds(processes) - before) * 100 / idle_time.count(), "%", 1);
  double bytes = 0;
  for (const pid_t pid : processes) bytes += static_cast<double>(resident_bytes(pid, "Pss:"));
  Report::alone("At scale, their memory for each container (PSS)", bytes / 1e6 / container_count, " MB");
}

}  // namespace

void scale_rows(const Report& report, const Home& home) {
  if (!report.wants("At scale")) return;
  raise_descriptor_limit();
  ::sync();
  const double unloaded = exec_tail(home);
  Loop loop;
  Crowd crowd(loop, home);
  loop.run(crowd.gather());
  loop.run(crowd.attend(loop.offload([&] {
    ::sync();
    idle_rows(crowd.processes());
    Report::times("At scale, buffered exec over the API, p99", exec_tail(home), unloaded,
                  {"the same, unloaded", 2, true});
  })));
  loop.run(crowd.disperse());
}

}  // namespace berth::bench
