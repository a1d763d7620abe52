#include "daemon/api/readiness.h"

#include "attach/agent_client.h"
#include "base/text.h"

namespace berth {
namespace {

// True once it has succeeded.
Task<bool> judge_userdata(FoundSession userdata) {
  const auto outcome = (co_await userdata.info()).outcome;
  if (!outcome || exit_status(*outcome) == 0) co_return outcome.has_value();
  if (outcome->stopped == StopCause::shutdown)
    fail(Fault::conflict, "the sandbox was stopped before its user data ended");
  if (!outcome->started()) fail(Fault::invalid, "the user data did not start: {}", printable(outcome->error));
  fail(Fault::invalid, "the user data ended with status {}; for its output, run: berth session log {}",
       exit_status(*outcome), userdata.id());
}

// Nothing once it is ready, and otherwise what it is doing.
Task<std::optional<std::string>> look_at(FoundSession userdata, Awaited awaited) {
  const bool userdata_is_done = userdata.key.empty() || co_await judge_userdata(userdata);
  const auto machine = userdata.sandbox->running_machine();
  const auto health = from_json<Health>(to_valid_utf8(co_await ask_agent(machine->link(), {.target = "/health"})));
  const Readiness readiness = health.readiness.value_or(Readiness{});
  if (awaited == Awaited::userdata ? userdata_is_done && health.userdata_ran : readiness.state == "ready")
    co_return std::nullopt;
  const std::string news = printable(readiness.message.value_or(
      readiness.phase.value_or(userdata_is_done ? "waiting until it is ready" : "running the user data")));
  if (awaited == Awaited::bootstrap && readiness.state == "failed")
    fail(Fault::invalid, "the sandbox's bootstrap failed: {}", readiness.error ? printable(*readiness.error) : news);
  co_return news;
}

}  // namespace

Awaited parse_awaited(const std::string& word) {
  if (word == "userdata") return Awaited::userdata;
  if (word == "bootstrap") return Awaited::bootstrap;
  for (const char* same : {"", "auto", "agent", "1", "true"}) {
    if (word == same) return Awaited::agent;
  }
  fail(Fault::invalid, "wait={} is not supported; use agent, userdata or bootstrap", printable(word));
}

// A script writes the readiness files as it likes, so they are looked at again and again.
Task<> await_readiness(FoundSession userdata, Awaited awaited, Time deadline, ReportPhase report) {
  if (awaited == Awaited::agent || (awaited == Awaited::userdata && userdata.key.empty())) co_return;
  const std::string phase = awaited == Awaited::userdata ? "userdata" : "bootstrap";
  std::string said;
  for (const Time began = Clock::now();;
       co_await sleep_for(std::clamp<Duration>(since(began) / 10, Duration(2), Duration(200)))) {
    if (Clock::now() > deadline)
      fail(Fault::timed_out, "the sandbox's {} took too long{}", phase, said.empty() ? "" : ": " + said);
    std::optional<std::string> news = said;
    try {
      news = co_await look_at(userdata, awaited);
    } catch (const Error& error) {
      // It may be paused or suspended, or hang for a while.
      const Fault fault = error.fault();
      if (fault != Fault::unavailable && fault != Fault::disconnected && fault != Fault::timed_out) throw;
    }
    if (!news) co_return;
    co_await report(phase, std::exchange(said, *news) != *news ? said : "");
  }
}

}  // namespace berth
